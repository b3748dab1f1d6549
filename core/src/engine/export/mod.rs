//! A player's picture as a file that stands alone: an SVG of one moment, or one that plays.

mod animation;
mod sheet;

use serde::{Deserialize, Serialize};

use super::player::Player;
use draw::scene::svg::{Painter, SvgElement, Theme, window};
use model::prelude::*;
use model::text;
use sheet::{Part, SvgSheet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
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

/// The player's start is the moment of a still, and where an animation begins.
pub fn draw(player: &mut Player, options: Options) -> Drawing {
    let at = player.start();
    let (mut painter, sheet) = (Painter::default(), SvgSheet::new(player, options));
    let (body, shortfall) = if options.animated {
        let (body, end) = animation::animate(player, &sheet, &mut painter, at);
        let early = format!(
            "The animation is as long as one may be, and ends at {} of the run.",
            text::duration(end)
        );
        (body, (end < player.duration()).then_some(early))
    } else {
        let still = player.still(sheet.request(at, None));
        (still_body(&sheet.parts(still, at), &mut painter), None)
    };
    Drawing { svg: painter.document(sheet.size(), options.theme, &player.description(), &body), shortfall }
}

fn still_body(parts: &[Part], painter: &mut Painter) -> String {
    let written = |pieces: Vec<SvgElement>| {
        let mut content = String::new();
        pieces.iter().for_each(|piece| piece.write(&mut content, "", ""));
        content
    };
    parts.iter().map(|(area, scene)| window(*area, scene.camera, &written(painter.pieces(scene)))).collect()
}
