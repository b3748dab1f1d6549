//! How a stored shape stands for a part of the model.
//!
//! Shapes are declared apart from the model, so that it can change while they stay. A declaration names every field
//! of the model's type, as stored or as left out: a new one does not compile until that is decided.

use model::prelude::*;
use model::{InputId, VnodeSet};

/// What a stored text is, which decides what may leave of it, and what redaction keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TextClass {
    Job,
    Database,
    Schema,
    ResourceGroup,
    Subscription,
    Changefeed,
    /// With or without a port.
    Host,
    Split,
    File,
    /// A word of RisingWave's, such as a kind of operator or a connector.
    Term,
    /// An operator's line of a plan.
    Plan,
    /// What an await tree says that a task waits for.
    Wait,
    /// How far a backfill has come.
    Progress,
    /// An error, as a program of the cluster wrote it.
    Message,
    /// What Barrierscope says of an input, which it may quote.
    Remark,
    /// A job's definition.
    Sql,
    /// What the user has written about a case.
    Notes,
    Scenario,
}

impl TextClass {
    /// What a preview calls it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Job => "job",
            Self::Database => "database",
            Self::Schema => "schema",
            Self::ResourceGroup => "group",
            Self::Subscription => "subscription",
            Self::Changefeed => "changefeed",
            Self::Host => "host",
            Self::Split => "split",
            Self::File => "file",
            Self::Term => "term",
            Self::Plan => "plan",
            Self::Wait => "wait",
            Self::Progress => "progress",
            Self::Message | Self::Remark => "message",
            Self::Sql => "SQL",
            Self::Notes => "notes",
            Self::Scenario => "scenario",
        }
    }
}

pub(crate) type Visitor<'a> = dyn FnMut(TextClass, &mut String) + 'a;

pub(crate) trait Texts {
    /// Shows every text within to `visitor`.
    fn visit(&mut self, _visitor: &mut Visitor) {}
}

impl Texts for () {}

/// What the shapes of one input share while they are restored.
#[derive(Default)]
pub(crate) struct RestoreContext {
    pub input: InputId,
    /// Most sets of vnodes recur in many fragments.
    pub vnodes: BTreeMap<String, VnodeSet>,
}

/// An error says what is wrong with the value.
pub(crate) type Restored<T> = Result<T, String>;

pub(crate) trait StoredForm<T>: Texts {
    fn of(value: &T) -> Self;

    fn restore(self, context: &mut RestoreContext) -> Restored<T>;
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(crate) fn require(holds: bool, otherwise: &str) -> Restored<()> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

/// Gives types what every stored shape has.
macro_rules! stored {
    ($($item:item)*) => {$(
        #[derive(PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
        $item
    )*};
}

/// Declares JSON objects. The keys before the semicolon must be there, and the others are written only where they
/// differ from their default. Fields after `without` are not stored, and `checked` refuses what no importer yields.
macro_rules! records {
    ($(
        $(#[$meta:meta])*
        $name:ident for $model:ty {
            $($(#[$key_meta:meta])* $key:ident: $key_shape:ty),*;
            $($(#[$field_meta:meta])* $field:ident: $shape:ty,)*
        } $(without [$($left:ident),*])? $(checked($check:expr))?;
    )*) => {$(
        stored! {
            $(#[$meta])*
            #[serde(deny_unknown_fields, expecting = "an object")]
            pub(crate) struct $name {
                $($(#[$key_meta])* pub $key: $key_shape,)*
                $(
                    $(#[$field_meta])*
                    #[serde(default, skip_serializing_if = "is_default")]
                    pub $field: $shape,
                )*
            }
        }

        impl Texts for $name {
            fn visit(&mut self, visitor: &mut Visitor) {
                $(self.$key.visit(visitor);)*
                $(self.$field.visit(visitor);)*
            }
        }

        impl StoredForm<$model> for $name {
            fn of(value: &$model) -> Self {
                type Model = $model;
                let Model { $($key,)* $($field,)* $($($left: _,)*)? } = value;
                Self { $($key: StoredForm::of($key),)* $($field: StoredForm::of($field),)* }
            }

            fn restore(self, context: &mut RestoreContext) -> Restored<$model> {
                type Model = $model;
                let value = Model {
                    $($key: self.$key.restore(context)?,)*
                    $($field: self.$field.restore(context)?,)*
                    $($($left: Default::default(),)*)?
                };
                $(
                    let check: fn(&$model) -> Restored<()> = $check;
                    check(&value)?;
                )?
                Ok(value)
            }
        }
    )*};
}

/// Declares choices. A bare one is its name in a string, and one with values is an object with its name as the key.
macro_rules! choices {
    ($(
        $(#[$meta:meta])*
        $name:ident for $model:ty {$(
            $(#[$variant_meta:meta])*
            $variant:ident $(($($item:ident: $item_shape:ty),*))? $({$($field:ident: $shape:ty),*})?
        ),* $(,)?};
    )*) => {$(
        stored! {
            $(#[$meta])*
            #[serde(rename_all = "snake_case", deny_unknown_fields)]
            pub(crate) enum $name {$(
                $(#[$variant_meta])*
                $variant $(($($item_shape),*))? $({$(
                    #[serde(default, skip_serializing_if = "is_default")]
                    $field: $shape
                ),*})?
            ),*}
        }

        impl Texts for $name {
            fn visit(&mut self, _visitor: &mut Visitor) {
                match self {$(
                    Self::$variant $(($($item),*))? $({$($field),*})? => {
                        $($($item.visit(_visitor);)*)?
                        $($($field.visit(_visitor);)*)?
                    }
                )*}
            }
        }

        impl StoredForm<$model> for $name {
            fn of(value: &$model) -> Self {
                type Model = $model;
                match value {$(
                    Model::$variant $(($($item),*))? $({$($field),*})? =>
                        Self::$variant $(($(StoredForm::of($item)),*))? $({$($field: StoredForm::of($field)),*})?,
                )*}
            }

            fn restore(self, _context: &mut RestoreContext) -> Restored<$model> {
                type Model = $model;
                Ok(match self {$(
                    Self::$variant $(($($item),*))? $({$($field),*})? => Model::$variant
                        $(($($item.restore(_context)?),*))? $({$($field: $field.restore(_context)?),*})?,
                )*})
            }
        }
    )*};
}

pub(super) use {choices, records, stored};

impl<S: Texts> Texts for Option<S> {
    fn visit(&mut self, visitor: &mut Visitor) {
        self.iter_mut().for_each(|shape| shape.visit(visitor));
    }
}

impl<T, S: StoredForm<T>> StoredForm<Option<T>> for Option<S> {
    fn of(value: &Option<T>) -> Self {
        value.as_ref().map(S::of)
    }

    fn restore(self, context: &mut RestoreContext) -> Restored<Option<T>> {
        self.map(|shape| shape.restore(context)).transpose()
    }
}

impl<T, S: StoredForm<T>> StoredForm<Arc<T>> for S {
    fn of(value: &Arc<T>) -> Self {
        <S as StoredForm<T>>::of(value)
    }

    fn restore(self, context: &mut RestoreContext) -> Restored<Arc<T>> {
        <S as StoredForm<T>>::restore(self, context).map(Arc::new)
    }
}

impl<S: Texts> Texts for Vec<S> {
    fn visit(&mut self, visitor: &mut Visitor) {
        self.iter_mut().for_each(|shape| shape.visit(visitor));
    }
}

/// Stores each kind of collection as an array.
macro_rules! arrays {
    ($($collection:ty $(where $bound:ident)?),*) => {$(
        impl<T $(: $bound)?, S: StoredForm<T>> StoredForm<$collection> for Vec<S> {
            fn of(items: &$collection) -> Self {
                items.iter().map(S::of).collect()
            }

            fn restore(self, context: &mut RestoreContext) -> Restored<$collection> {
                self.into_iter().map(|shape| shape.restore(context)).collect()
            }
        }
    )*};
}

arrays!(Vec<T>, Arc<[T]>, BTreeSet<T> where Ord);

/// A map is an array of pairs.
impl<K: Ord, V, A: StoredForm<K>, B: StoredForm<V>> StoredForm<BTreeMap<K, V>> for Vec<(A, B)> {
    fn of(map: &BTreeMap<K, V>) -> Self {
        map.iter().map(|(key, value)| (A::of(key), B::of(value))).collect()
    }

    fn restore(self, context: &mut RestoreContext) -> Restored<BTreeMap<K, V>> {
        self.into_iter().map(|(key, value)| Ok((key.restore(context)?, value.restore(context)?))).collect()
    }
}

macro_rules! tuples {
    ($(($($position:tt: $model:ident as $shape:ident),*))*) => {$(
        impl<$($shape: Texts),*> Texts for ($($shape),*) {
            fn visit(&mut self, visitor: &mut Visitor) {
                $(self.$position.visit(visitor);)*
            }
        }

        impl<$($model, $shape: StoredForm<$model>),*> StoredForm<($($model),*)> for ($($shape),*) {
            fn of(value: &($($model),*)) -> Self {
                ($($shape::of(&value.$position)),*)
            }

            fn restore(self, context: &mut RestoreContext) -> Restored<($($model),*)> {
                Ok(($(self.$position.restore(context)?),*))
            }
        }
    )*};
}

tuples!((0: T as A, 1: U as B)(0: T as A, 1: U as B, 2: V as C));
