//! The JSON of `render`: where the graph's boxes and lines are.

use serde::Serialize;

use draw::scene::{Diagram, Lens, centre};
use model::prelude::*;
use model::{Cluster, FragmentId};

/// With every job open. Fragments are named by the `key` that `inspect` gives them.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Geometry {
    pub boxes: Vec<BoxReport>,
    pub lines: Vec<LineReport>,
}

/// `x` and `y` are the centre.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct BoxReport {
    pub fragment: FragmentId,
    pub x: f64,
    pub y: f64,
    pub w: f64,
    pub h: f64,
}

/// The route of an edge.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct LineReport {
    pub from: FragmentId,
    pub to: FragmentId,
    pub points: Vec<[f64; 2]>,
}

impl Geometry {
    /// Lays the cluster out.
    pub fn of(cluster: Arc<Cluster>) -> Self {
        let diagram = Diagram::new(cluster, &Lens::default(), &[]);
        let (request, layout) = (&diagram.arrangement.request, &diagram.arrangement.layout);
        let rounded = |length: f32| libm::round(f64::from(length) * 100.0) / 100.0;
        let boxes = request.nodes.iter().zip(&layout.nodes).map(|(node, &place)| {
            let [x, y, w, h] = [centre(place).x, centre(place).y, place.w, place.h].map(rounded);
            BoxReport { fragment: FragmentId(node.key), x, y, w, h }
        });
        let lines = diagram.edges.iter().zip(&layout.routes).map(|(edge, route)| LineReport {
            from: edge.from,
            to: edge.to,
            points: route.points.iter().map(|point| [point.x, point.y].map(rounded)).collect(),
        });
        Self { boxes: boxes.collect(), lines: lines.collect() }
    }
}
