//! Writes a made-up cluster into a folder.

use std::path::Path;
use std::process::ExitCode;
use std::{fs, io};

use barrierscope_synthetic::{AWKWARD, Cluster, Graph, Options};

const FRAGMENTS_PER_WORKER: usize = 100;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let Some(outcome) = run(&Vec::from_iter(arguments.iter().map(String::as_str))) else {
        eprintln!("usage: synthesize FOLDER FRAGMENTS [SEED]");
        eprintln!("       synthesize FOLDER {}", AWKWARD.join("|"));
        eprintln!("       synthesize --graph FRAGMENTS SEED");
        return ExitCode::from(2);
    };
    if let Err(error) = outcome {
        eprintln!("cannot write {}: {error}", arguments[0]);
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(arguments: &[&str]) -> Option<io::Result<()>> {
    let mixed = |fragments: &str, seed: &str| Some(Graph::mixed(fragments.parse().ok()?, seed.parse().ok()?));
    let usual = |graph: Graph| {
        let workers = graph.nodes.len().div_ceil(FRAGMENTS_PER_WORKER).max(1);
        Cluster::new(&graph, Options { workers, ..Options::default() })
    };
    let cluster = match *arguments {
        ["--graph", fragments, seed] => {
            println!("{}", mixed(fragments, seed)?.json());
            return Some(Ok(()));
        }
        [_, shape] => Cluster::awkward(shape, 1).or_else(|| mixed(shape, "1").map(usual))?,
        [_, fragments, seed] => usual(mixed(fragments, seed)?),
        _ => return None,
    };
    Some(write(Path::new(arguments[0]), &cluster))
}

fn write(folder: &Path, cluster: &Cluster) -> io::Result<()> {
    fs::create_dir_all(folder.join("api"))?;
    fs::write(folder.join("export.json"), cluster.export())?;
    fs::write(folder.join("diagnose.txt"), cluster.diagnose_report())?;
    fs::write(folder.join("await-trees.txt"), cluster.await_trees())?;
    cluster.dashboard().try_for_each(|(name, json)| fs::write(folder.join("api").join(name), json))?;
    if let Some(fragment) = cluster.stuck_fragment() {
        println!("Fragment {fragment} holds the barriers up.");
    }
    Ok(())
}
