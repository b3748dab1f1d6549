//! Writes a made-up cluster into a folder: `synthesize FOLDER FRAGMENTS [SEED]`.

use std::path::Path;
use std::process::ExitCode;
use std::{fs, io};

use barrierscope_synthetic::{Cluster, Graph, Options};

const FRAGMENTS_PER_WORKER: usize = 100;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let numbers: Result<Vec<u32>, _> = arguments.iter().skip(1).map(|argument| argument.parse()).collect();
    let (fragments, seed) = match numbers.as_deref() {
        Ok(&[fragments]) => (fragments, 1),
        Ok(&[fragments, seed]) => (fragments, seed),
        _ => {
            eprintln!("usage: synthesize FOLDER FRAGMENTS [SEED]");
            return ExitCode::from(2);
        }
    };
    match write(Path::new(&arguments[0]), fragments as usize, seed) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cannot write {}: {error}", arguments[0]);
            ExitCode::FAILURE
        }
    }
}

fn write(folder: &Path, fragments: usize, seed: u32) -> io::Result<()> {
    let workers = fragments.div_ceil(FRAGMENTS_PER_WORKER).max(1);
    let cluster = Cluster::new(&Graph::mixed(fragments, seed), Options { workers, ..Options::default() });
    fs::create_dir_all(folder.join("api"))?;
    fs::write(folder.join("export.json"), cluster.export())?;
    fs::write(folder.join("diagnose.txt"), cluster.diagnose_report())?;
    fs::write(folder.join("await-trees.txt"), cluster.await_trees())?;
    cluster.dashboard().try_for_each(|(name, json)| fs::write(folder.join("api").join(name), json))?;
    println!("Fragment {} holds the barriers up.", cluster.stuck_fragment().unwrap_or_default());
    Ok(())
}
