//! The functions of `web/js/api.js`. Their options are a public promise.

use barrierscope_core::diagnose::diagnose;
use barrierscope_core::engine::export::{self, Options};
use barrierscope_core::engine::player::{self, Staging, parse_view};
use barrierscope_core::import::Case;
use barrierscope_core::report::diagnose::DiagnosisReport;
use barrierscope_core::report::inspect::{Inspection, problems};
use barrierscope_core::report::place::{Placement, WorkerSpec};
use barrierscope_core::report::rehearse::{JobChanges, PlaceRequest, rehearse};
use barrierscope_core::report::render::Geometry;
use barrierscope_core::saved;
use barrierscope_core::scenario::{Scenario, ScenarioError};
use barrierscope_core::scene::svg::Theme;
use barrierscope_core::simulate::Run;
use barrierscope_web::{exception, plain};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wasm_bindgen::prelude::*;

use crate::bundle::{Bundle, NamedBytes};

/// Options come as JSON because only then can an unknown key be refused.
#[wasm_bindgen]
pub fn call(name: &str, files: Vec<NamedBytes>, options: &str) -> Result<JsValue, JsValue> {
    let Bundle { case, setup } = Bundle::read(files)?;
    let [case] = saved::printable([&case]).map_err(exception)?;
    let bundle = Bundle { case, setup };
    let case = &bundle.case;
    match name {
        "simulate" => simulate(bundle, read(options)?),
        "render" => render(bundle, read(options)?),
        _ if case.is_empty() => Err(exception("the input holds no dump or plan")),
        "place" => place(case, read(options)?),
        "diagnose" => plain(&DiagnosisReport::of(case, &diagnose(case.merged().into()), problems(case))),
        _ => plain(&Inspection { problems: problems(case), ..Inspection::new(case) }),
    }
}

fn read<T: DeserializeOwned>(options: &str) -> Result<T, JsValue> {
    serde_json::from_str(options).map_err(|error| {
        let message = error.to_string();
        exception(format_args!("in the options: {}", message.split(" at line 1 ").next().unwrap_or_default()))
    })
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PlaceOptions {
    workers: Option<Vec<Worker>>,
    cordon: Vec<u32>,
    jobs: Vec<Job>,
    fragments: Vec<Fragment>,
    attach: Vec<Plan>,
    strategy: Option<String>,
    release: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Worker {
    id: u32,
    parallelism: u32,
    resource_group: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Job {
    job: Value,
    parallelism: Option<Value>,
    resource_group: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fragment {
    id: u32,
    parallelism: Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Plan {
    name: String,
    plan: String,
}

fn place(case: &Case, options: PlaceOptions) -> Result<JsValue, JsValue> {
    let word = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let worker = |Worker { id, parallelism, resource_group }| WorkerSpec(id, parallelism, resource_group);
    let job = |Job { job, parallelism, resource_group }| JobChanges {
        job: word(job),
        parallelism: parallelism.map(word),
        resource_group,
    };
    let wishes = PlaceRequest {
        workers: options.workers.map(|workers| workers.into_iter().map(worker).collect()),
        cordon: options.cordon,
        jobs: options.jobs.into_iter().map(job).collect(),
        fragments: options.fragments.into_iter().map(|own| (own.id, word(own.parallelism))).collect(),
        plans: options.attach.into_iter().map(|own| (own.name, own.plan)).collect(),
        release: options.release,
        strategy: options.strategy,
        keep_actors: false,
    };
    let rehearsal = rehearse(case.cluster(), wishes).map_err(exception)?;
    let mut report = Placement::new(case, &rehearsal);
    report.cluster.problems = problems(case);
    plain(&report)
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SimulateOptions {
    scenario: Option<String>,
    seed: u64,
}

fn simulate(Bundle { case, setup }: Bundle, options: SimulateOptions) -> Result<JsValue, JsValue> {
    let text =
        saved::runnable(&options.scenario.or(setup.scenario).unwrap_or_default()).map_err(exception)?;
    let in_scenario = |error: ScenarioError| exception(error.render(&text));
    let scenario = Scenario::parse(&text).map_err(in_scenario)?;
    let mut run = Run::new(case.cluster(), &scenario, options.seed, barrierscope_core::import::plan_job)
        .map_err(in_scenario)?;
    run.advance(run.duration());
    match run.stopped() {
        Some(limit) => Err(exception(limit)),
        None => plain(&run.events().iter().filter_map(|event| event.json()).collect::<Vec<_>>()),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RenderOptions {
    scenario: Option<String>,
    view: Option<String>,
    at: Option<u64>,
    focus: Option<String>,
    theme: Theme,
    timeline: bool,
    animate: bool,
}

#[derive(Serialize)]
struct Rendering {
    #[serde(flatten)]
    geometry: Geometry,
    svg: String,
    warnings: Vec<String>,
}

fn render(Bundle { case, setup }: Bundle, options: RenderOptions) -> Result<JsValue, JsValue> {
    let RenderOptions { scenario, view, at, focus, theme, timeline, animate } = options;
    let view = view.as_deref().map(parse_view).transpose().map_err(exception)?;
    let (scenario, look) = (scenario.or(setup.scenario), Staging { view, focus, at }.over(setup.view));
    let scenario = saved::runnable(&scenario.unwrap_or_default()).map_err(exception)?;
    let mut player = player::open(&case, &scenario, look).map_err(exception)?;
    let geometry = Geometry::of(player.cluster_at(player.start()));
    let drawing = export::draw(&mut player, Options { theme, timeline, animated: animate });
    let warnings = problems(&case).iter().map(ToString::to_string).chain(drawing.shortfall).collect();
    plain(&Rendering { geometry, svg: drawing.svg, warnings })
}
