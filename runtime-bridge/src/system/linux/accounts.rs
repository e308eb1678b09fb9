//! The user and their groups.

use std::{env, fs};

use gfxfit_live::DeviceGroup;

pub(super) fn user() -> Option<String> {
    env::var("USER").or_else(|_| env::var("LOGNAME")).ok().filter(|name| !name.is_empty())
}

/// The groups of devices are local ones, even where users come from a directory.
pub(super) fn group(id: u32) -> DeviceGroup {
    let (groups, user) = (fs::read_to_string("/etc/group").unwrap_or_default(), user());
    let mut rows = groups.lines().filter_map(|line| <[&str; 4]>::try_from(line.split(':').collect::<Vec<_>>()).ok());
    let row = rows.find(|[_, _, number, _]| number.parse() == Ok(id));
    let lists_user = row.is_some_and(|[.., members]| members.split(',').any(|member| Some(member) == user.as_deref()));
    DeviceGroup { id, name: row.map(|[name, ..]| name.to_owned()), lists_user }
}
