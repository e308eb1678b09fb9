//! Reads code again as another processor would, to offer or refute an override, or to try a generic target.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use gfxfit_isa::{Comparison, Instruction, Isa, Reading};

use crate::compat::{Report, Verdict, is_foreign};
use crate::extract::{Extraction, Location, Sources};
use crate::inventory::{Audit, Binary, CodeObject, Inventory, Obstacle, ObstacleKind, Payload};
use crate::mach::{MachineCode, Routine, WholeObject};
use crate::problem::Result;
use crate::registry::differences::Differences;
use crate::registry::{Processor, Registry};

/// Calls `check`, and while its verdicts have [unread targets](Verdict::unread_targets), [audits](audit) those and calls it again.
///
/// A survey of every GPU reads nothing again.
///
/// # Errors
///
/// Those of `check`.
pub fn check_with_audits<E>(
    inventory: &mut Inventory,
    sources: &(impl Sources + ?Sized),
    check: impl Fn(&Inventory) -> std::result::Result<Report, E>,
) -> std::result::Result<Report, E> {
    loop {
        let report = check(inventory)?;
        if report.survey || !audit(inventory, &report.verdicts, sources) {
            return Ok(report);
        }
    }
}

/// Decodes the code that these verdicts left [unread](Verdict::unread_targets), and keeps what it shows in `inventory`.
///
/// Returns whether it learned anything, and so whether to ask again. What `sources` cannot deliver stays unread.
pub fn audit<'v>(
    inventory: &mut Inventory,
    verdicts: impl IntoIterator<Item = &'v Verdict>,
    sources: &(impl Sources + ?Sized),
) -> bool {
    let pairs = |verdict: &'v Verdict| verdict.unread_targets().map(|target| (verdict.gpu.processor(), target));
    audit_pairs(inventory, verdicts.into_iter().flat_map(pairs).collect(), sources)
}

/// The same, for pairs of a GPU and the processor whose code it would get.
pub(crate) fn audit_pairs(
    inventory: &mut Inventory,
    pairs: BTreeSet<(&str, &str)>,
    sources: &(impl Sources + ?Sized),
) -> bool {
    let (registry, mut wanted) = (Registry::built_in(), Vec::new());
    for (real, pretended) in
        pairs.into_iter().filter_map(|(real, target)| registry.named(real).zip(registry.named(target)))
    {
        let is_wanted = |object: &CodeObject| {
            is_foreign(object, real)
                && !is_foreign(object, pretended)
                && object.audits.iter().all(|it| it.gpu != real.name)
        };
        wanted.extend(inventory.binaries().iter().flat_map(located).filter(|(_, it)| is_wanted(it)).map(
            |(location, object)| AuditOrder { location, code: registry.named(object.target.processor()), other: real },
        ));
    }
    if wanted.is_empty() {
        return false;
    }

    let mut learned = HashMap::<Location, Vec<Audit>>::new();
    for (order, obstacle) in wanted.iter().zip(carry_out(&wanted, sources)) {
        let audit = obstacle.map(|obstacle| Audit { gpu: order.other.name.clone(), obstacle });
        audit.into_iter().for_each(|audit| learned.entry(order.location.clone()).or_default().push(audit));
    }
    for binary in &mut inventory.binaries {
        let locations: Vec<Location> = located(binary).map(|(location, _)| location).collect();
        for (object, location) in objects_mut(binary).zip(locations) {
            object.audits.extend(learned.get(&location).into_iter().flatten().cloned());
        }
    }
    !learned.is_empty()
}

fn located(binary: &Binary) -> impl Iterator<Item = (Location, &CodeObject)> {
    let bundled =
        binary.bundles.iter().flat_map(|bundle| bundle.code_objects().map(move |object| (Some(bundle), object)));
    let all = bundled.chain(binary.code_objects.iter().map(|object| (None, object)));
    all.map(|(bundle, object)| (Location::of_object(binary, bundle, object), object))
}

/// In the order of [`located`].
fn objects_mut(binary: &mut Binary) -> impl Iterator<Item = &mut CodeObject> {
    let entries = binary.bundles.iter_mut().flat_map(|bundle| &mut bundle.entries);
    let bundled = entries.filter_map(|entry| {
        if let Payload::CodeObject(object) = &mut entry.payload { Some(&mut **object) } else { None }
    });
    bundled.chain(&mut binary.code_objects)
}

/// One code object, to be read as `other` would.
pub(super) struct AuditOrder {
    pub(super) location: Location,
    pub(super) code: Option<&'static Processor>,
    pub(super) other: &'static Processor,
}

/// For each, the obstacle that it has, if any. The outer `None` is for one that could not be read.
pub(super) fn carry_out(orders: &[AuditOrder], sources: &(impl Sources + ?Sized)) -> Vec<Option<Option<Obstacle>>> {
    let found = Mutex::new(vec![None; orders.len()]);
    let receive = |index: usize, bytes: &[u8]| {
        let obstacle = first_obstacle(bytes, &orders[index]).ok().flatten();
        found.lock().unwrap_or_else(PoisonError::into_inner)[index] = obstacle;
        Ok(())
    };
    let _ = Extraction::at(orders.iter().map(|order| order.location.clone()), receive).run(sources);
    found.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// `Ok(None)` if there is nothing to go by: no tables for the other processor, or no code where there are kernels.
fn first_obstacle(bytes: &[u8], AuditOrder { code, other, .. }: &AuditOrder) -> Result<Option<Option<Obstacle>>> {
    let object = WholeObject::read(bytes, *code)?;
    let routines = MachineCode::of(&object)?.routines;
    // A compiler works around the bugs of all that a generic target covers, so only its instructions are in question.
    let differences = code.filter(|_| !other.is_generic()).and_then(|code| Differences::between(other, code));
    let mut auditor =
        Auditor { differences: differences.unwrap_or_default(), bearings: HashMap::default(), found: None };
    for routine in &routines {
        let Some(theirs) = Isa::new(&other.name, routine.padded.isa.wave()) else { return Ok(None) };
        auditor.read(routine, Comparison::new(routine.padded.isa, theirs));
    }
    Ok((!routines.is_empty() || !object.has_kernels()).then_some(auditor.found))
}

struct Auditor {
    differences: Differences,
    /// For each mnemonic so far, the feature that bears on it.
    bearings: HashMap<&'static str, Option<&'static str>, foldhash::fast::FixedState>,
    found: Option<Obstacle>,
}

impl Auditor {
    fn read(&mut self, routine: &Routine<'_>, comparison: Comparison) {
        let end = routine.function.address.saturating_add(routine.function.code.len() as u64);
        for instruction in routine.padded.instructions() {
            if self.found.as_ref().is_some_and(|found| found.kind == ObstacleKind::Missing) {
                return;
            }
            // Linkers pad with zeros, which some processors have no instruction for.
            let is_beyond = instruction.address() >= end;
            if is_beyond && instruction.words() == [0] {
                continue;
            }
            let Some((kind, instruction)) = self.obstacle(&instruction, comparison) else { continue };
            if self.found.as_ref().is_none_or(|found| kind.rank() < found.kind.rank()) {
                let function = String::from_utf8_lossy(if is_beyond { b"" } else { routine.name }).into_owned();
                self.found = Some(Obstacle { kind, function, is_kernel: routine.is_kernel(), instruction });
            }
        }
    }

    /// With what to call the instruction.
    fn obstacle(&mut self, instruction: &Instruction, comparison: Comparison) -> Option<(ObstacleKind, String)> {
        let Some(mnemonic) = instruction.mnemonic() else {
            return Some((ObstacleKind::Unknown, instruction.to_string()));
        };
        let kind = match comparison.of(instruction) {
            Reading::Missing => ObstacleKind::Missing,
            Reading::Other(theirs) if theirs.mnemonic() == Some(mnemonic) => {
                return Some((ObstacleKind::ReadAs(format!("“{theirs}”")), format!("“{instruction}”")));
            }
            Reading::Other(theirs) => ObstacleKind::ReadAs(theirs.mnemonic().unwrap_or_default().to_owned()),
            Reading::Same => {
                let feature = self.bearings.entry(mnemonic).or_insert_with(|| self.differences.bearing_on(mnemonic));
                ObstacleKind::Touched((*feature)?.to_owned())
            }
        };
        Some((kind, mnemonic.to_owned()))
    }
}
