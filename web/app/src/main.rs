//! The Barrierscope page. It draws and listens; the engine, in a Worker, decides.

mod backdrop;
mod cases;
mod client;
mod command_menu;
mod controls;
mod diagnosis;
mod dialog;
mod examples;
mod gestures;
mod header;
mod help;
mod host;
mod icons;
mod inputs;
mod keys;
mod minimap;
mod navigation;
mod notices;
mod opener;
mod painter;
mod placement;
mod playback;
mod scenario;
mod search;
mod sections;
mod share;
mod splitters;
mod stage;
mod state;
mod timeline;
mod toolbar;
mod transport;
mod view_state;

use barrierscope_core::messages::View;
use leptos::prelude::*;

use state::App;

fn main() {
    leptos::mount::mount_to_body(page);
}

fn page() -> impl IntoView {
    let app = App::new();
    app.start();
    cases::start(app);
    keys::listen(app);
    opener::listen(app);
    navigation::follow(app);
    view! {
        <div class="app" class:dropping=move || app.dropping.get() data-drawn=move || app.playback.drawn.get()>
            {header::header(app)}
            <aside class="panel left" aria-label="Inputs, scenario and outline">
                {opener::paste_box(app)}
                {cases::recent(app)}
                {move || (app.view.get() == View::Placement).then(|| placement::controls(app))}
                {diagnosis::verdict(app)}
                {cases::notes(app)}
                {scenario::panel(app)}
                {sections::sections(app, app.outline)}
                {inputs::panel(app)}
            </aside>
            <main class="centre">
                {stage::stage(app)}
                {toolbar::toolbar(app)}
                {minimap::minimap(app)}
                {move || (app.view.get() == View::Compare).then(|| diagnosis::compare(app))}
                {notices::notices(app)}
            </main>
            <aside class="panel right" aria-label="State and selection">
                {diagnosis::evidence(app)}
                {sections::sections(app, app.inspector)}
            </aside>
            {transport::transport(app)}
            {timeline::timeline(app)}
            {splitters::splitters()}
            {search::dialog(app)}
            {examples::dialog(app)}
            {share::dialog(app)}
            {help::dialog(app)}
        </div>
    }
}
