//! A user's targets and table rows, laid over the built-in ones.

mod file;

use std::borrow::Cow;

use self::file::Row;
use super::{Release, Table};
use crate::question_error::{QuestionError, QuestionErrorKind};
use crate::registry::{Processor, Registry};

type Catalogue = (Cow<'static, Registry>, Cow<'static, [Release]>);

/// The processors and the releases, with a registry file's rows applied if there is one.
pub(crate) fn catalogue(text: Option<&str>) -> Result<Catalogue, QuestionError> {
    let (mut registry, mut releases): Catalogue =
        (Cow::Borrowed(Registry::built_in()), Cow::Borrowed(Release::built_in()));
    let Some(text) = text else { return Ok((registry, releases)) };
    let at = |offset: usize, message: &str| {
        let (line, message) = words::mistake_at(text, offset, message);
        QuestionError::new(QuestionErrorKind::Registry, format!("line {line} of the registry file: {message}"))
    };
    let rows = file::rows(text).map_err(|(offset, message)| at(offset, &message))?;
    // All targets first, so that a row may name a generic which comes later.
    for (offset, row) in &rows {
        row.define(registry.to_mut()).map_err(|message| at(*offset, &message))?;
    }
    for (offset, row) in &rows {
        row.edit_tables(&registry, releases.to_mut()).map_err(|message| at(*offset, &message))?;
    }
    Ok((registry, releases))
}

fn canonical(name: &str) -> String {
    name.trim().to_ascii_lowercase()
}

impl Row {
    fn define(&self, registry: &mut Registry) -> Result<(), String> {
        let name = canonical(&self.name);
        if !words::pattern!(r"^gfx[0-9][0-9a-z-]{0,40}$").is_match(&name) {
            return Err("a target's name is like gfx1260 or gfx12-6-generic".to_owned());
        }
        let mut processor = match (registry.named(&name), self.mach) {
            (Some(known), _) => known.clone(),
            (None, Some(mach)) => Processor::unreleased(name.clone(), mach),
            (None, None) => return Err(format!("{name} is new, so it needs a mach value")),
        };
        processor.mach = self.mach.unwrap_or(processor.mach);
        processor.version = self.version.or(processor.version);
        processor.xnack = self.xnack.unwrap_or(processor.xnack);
        processor.sramecc = self.sramecc.unwrap_or(processor.sramecc);
        processor.generic = self.generic.as_deref().map(canonical).or(processor.generic);
        processor.generic_version = self.generic_version.unwrap_or(processor.generic_version);
        if let Some(owner) = registry.with_mach(processor.mach).filter(|owner| owner.name != name) {
            return Err(format!("mach {:#04x} is already {}", processor.mach, owner.name));
        }
        if processor.version.is_none() && !processor.is_generic() {
            return Err(format!("{name} is new, so it needs a version such as \"12.6.0\""));
        }
        registry.put(processor);
        Ok(())
    }

    fn edit_tables(&self, registry: &Registry, releases: &mut [Release]) -> Result<(), String> {
        let name = canonical(&self.name);
        if let Some(generic) = self
            .generic
            .as_deref()
            .map(canonical)
            .filter(|name| !registry.named(name).is_some_and(Processor::is_generic))
        {
            return Err(format!("{generic} is no generic target: give it a row of its own"));
        }
        let rows = |text: &String| {
            let named = super::named(releases, text).map_err(|error| error.to_string())?;
            Ok(named.rows(releases).into_iter().map(|row| row.name.clone()).collect::<Vec<_>>())
        };
        let chosen = self.releases.as_ref().map(|names| names.iter().map(rows).collect::<Result<Vec<_>, String>>());
        let chosen = chosen.transpose()?.map(|rows| rows.concat());
        let members: Vec<&str> = registry.members_of(&name).map(|member| member.name.as_str()).collect();
        let settings = [self.mach_decoding, self.generic_versions, self.rocr_isas, self.hip_isas, self.hip_generic_map];

        for release in
            releases.iter_mut().filter(|release| chosen.as_ref().is_none_or(|chosen| chosen.contains(&release.name)))
        {
            for (table, listed) in
                Table::ALL.into_iter().zip(settings).filter_map(|(table, listed)| Some((table, listed?)))
            {
                release.rules.targets.unsettled.retain(|target| *target != name);
                release.tables.set(table, &name, listed);
                // On a generic's row, these two tables are about where its members are filed.
                match table {
                    Table::HipGenericMap => members.iter().for_each(|member| release.tables.set(table, member, listed)),
                    Table::RocrIsas if listed => {
                        release.rules.rocr.generics.retain(|member, _| !members.contains(&member.as_str()))
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
