//! Times each request that the page can make about some files, natively, for profiling: `requests FILE…`.

use std::time::Instant;

use barrierscope_fuzz::Visit;

fn main() -> std::io::Result<()> {
    let names: Vec<_> = std::env::args().skip(1).collect();
    let contents = names.iter().map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    let files = Vec::from_iter(names.iter().zip(&contents).map(|(name, bytes)| (&name[..], &bytes[..])));
    let (mut visit, mut last) = (Visit::default(), Instant::now());
    visit.on_reply = Some(Box::new(move |request| {
        println!("{:>9.1} ms  {:.70}", last.elapsed().as_secs_f64() * 1e3, format!("{request:?}"));
        last = Instant::now();
    }));
    let overview = visit.open(&files);
    println!("{} {:?}", overview.title, overview.notices);
    visit.everything();
    Ok(())
}
