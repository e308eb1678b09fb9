//! The first page of help. clap would list all the commands under one heading.

use clap::builder::Styles;

const TASKS: [(&str, &[&str]); 6] = [
    ("When a program fails", &["doctor", "run", "explain"]),
    ("Will a file run", &["check", "inspect", "extract", "targets"]),
    ("Change a finished file", &["mend", "slim"]),
    ("Study a build", &["kernels", "disasm", "diff", "size", "plan"]),
    ("Ask real hosts", &["agents", "verify", "selftest", "serve"]),
    ("Set up", &["completions", "generate"]),
];

pub(super) fn by_task(commands: clap::Command) -> clap::Command {
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (task, names) in TASKS {
        template += &format!("\n{header}{task}:{header:#}\n");
        for name in names {
            let about = commands.find_subcommand(name).and_then(clap::Command::get_about).cloned().unwrap_or_default();
            template += &format!("  {literal}{name:12}{literal:#} {about}\n");
        }
    }
    commands.help_template(template + &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}"))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use clap::CommandFactory;

    use super::*;
    use crate::args::Args;

    #[test]
    fn every_command_is_under_a_task() {
        let commands = Args::command();
        let visible = commands.get_subcommands().filter(|command| !command.is_hide_set()).map(clap::Command::get_name);
        let listed = TASKS.iter().flat_map(|(_, names)| names.iter().copied());
        assert_eq!(listed.collect::<BTreeSet<_>>(), visible.collect());
    }
}
