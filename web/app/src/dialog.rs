//! A modal dialog with a title and a way out.

use leptos::prelude::*;
use web_sys::{Element, MouseEvent};

use crate::icons::{Icon, icon_button};

#[derive(Clone, Copy)]
pub struct Dialog {
    element: NodeRef<leptos::html::Dialog>,
    /// Notified each time that it opens.
    pub opened: Trigger,
    pub closed: Trigger,
}

impl Dialog {
    pub fn new() -> Self {
        Self { element: NodeRef::new(), opened: Trigger::new(), closed: Trigger::new() }
    }

    pub fn open(self) {
        if self.element.get_untracked().is_some_and(|element| element.show_modal().is_ok()) {
            self.opened.notify();
        }
    }

    pub fn is_open(self) -> bool {
        self.element.get_untracked().is_some_and(|element| element.open())
    }

    pub fn close(self) {
        if let Some(element) = self.element.get_untracked() {
            element.close();
        }
    }

    pub fn view(self, title: Signal<String>, content: AnyView) -> AnyView {
        // A press on the backdrop has the dialog itself as its target; its contents cover all the rest.
        let outside = move |event: MouseEvent| {
            if event_target::<Element>(&event).tag_name() == "DIALOG" {
                self.close();
            }
        };
        view! {
            <dialog class="dialog" node_ref=self.element aria-label=move || title.get() on:mousedown=outside on:close=move |_| self.closed.notify()>
                <div>
                    <div class="heading">
                        <h2>{move || title.get()}</h2>
                        {icon_button(Icon::Close, "Close", move || self.close())}
                    </div>
                    {content}
                </div>
            </dialog>
        }
        .into_any()
    }
}
