//! A player's picture as a file that stands alone: an SVG of one moment, or one that plays.

mod animation;
mod sheet;

use serde::{Deserialize, Serialize};

use super::player::Player;
use crate::prelude::*;
use crate::scene::svg::{Painter, Piece, Theme, window};
use crate::simulate::Millis;
use crate::text;
use sheet::{Part, Sheet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// The moment of a still, or the start of an animation.
    pub at: Millis,
    pub theme: Theme,
    pub timeline: bool,
    pub animated: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Drawing {
    pub svg: String,
    /// Says so if an animation ends before the run does.
    pub shortfall: Option<String>,
}

pub fn draw(player: &mut Player, options: Options) -> Result<Drawing, String> {
    if options.at > player.duration() {
        return Err(format!("the run ends at {}, before the time asked for", text::duration(player.duration())));
    }
    let (mut painter, sheet) = (Painter::default(), Sheet::new(player, options));
    let (body, shortfall) = if options.animated {
        let (body, end) = animation::animate(player, &sheet, &mut painter, options.at);
        let early = format!("The animation is as long as one may be, and ends at {} of the run.", text::duration(end));
        (body, (end < player.duration()).then_some(early))
    } else {
        let still = player.still(sheet.shot(options.at, None));
        (still_body(&sheet.parts(still, options.at), &mut painter), None)
    };
    Ok(Drawing { svg: painter.document(sheet.size(), options.theme, &player.description(), &body), shortfall })
}

fn still_body(parts: &[Part], painter: &mut Painter) -> String {
    let written = |pieces: Vec<Piece>| {
        let mut content = String::new();
        pieces.iter().for_each(|piece| piece.write(&mut content, "", ""));
        content
    };
    parts.iter().map(|(area, scene)| window(*area, scene.camera, &written(painter.pieces(scene)))).collect()
}
