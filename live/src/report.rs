//! A wrong prediction, written up so that it can be filed.

use super::{Host, Observed, Verification};
use words::markdown::escaped;

const LISTED: usize = 20;

impl Verification {
    /// `None` if every prediction held.
    pub fn disagreements(&self, host: &Host) -> Option<String> {
        self.results.iter().find(|result| !result.agrees)?;
        let mut lines = vec![format!("### gfxfit {} predicted wrongly\n", env!("CARGO_PKG_VERSION"))];
        let libraries = [&host.hsa_library, &host.hip_library].into_iter().flatten();
        let facts = libraries
            .map(|path| words::file_name(path).to_owned())
            .chain(host.agents.iter().map(|agent| agent.isas.join(" ")))
            .chain(host.env.iter().map(|(name, value)| format!("{name}={value}")));
        lines.push(format!("On {}:\n", escaped(&host.title())));
        lines.extend(facts.map(|fact| format!("- {}", escaped(&fact))));
        lines.push(
            "\n| GPU | Code | Loader | Predicted | Observed | Detail |\n| --- | --- | --- | --- | --- | --- |".into(),
        );

        let wrong = self.results.iter().filter(|result| !result.agrees).flat_map(|result| {
            let loads = result.loads.iter().filter(|load| !load.agrees || result.case.is_some());
            loads.map(move |load| (result, load))
        });
        for (result, load) in wrong.take(LISTED) {
            let details =
                [load.error.as_deref(), result.launch.as_deref(), load.reason.as_deref(), load.log.lines().last()];
            let cells = [
                format!("{} ({})", result.device, result.gpu),
                load.place(),
                load.loader.to_string(),
                load.predicted.to_string(),
                Observed::name(load.observed).to_owned(),
                details.into_iter().flatten().collect::<Vec<_>>().join("; "),
            ];
            lines.push(format!("| {} |", cells.map(|cell| escaped(&cell)).join(" | ")));
        }
        Some(lines.join("\n") + "\n")
    }
}
