//! Our own small kernel, through selection, load and launch on each GPU: as specific code, then as generic code.

mod bundles;

use gfxfit_core::{Loader, Outcome};
use gfxfit_live::{DataFile, Failure, GpuResult, Host, Launch, Number, Observed, Request, Verification};
use words::count;

use self::bundles::{OBJECTS, SelftestObject, compressed, object, plain};
use crate::Session;

const SPECIFIC: &str = "specific";
const THREADS: u32 = 128;
const SEED: u32 = 1000;
/// Entries for no GPU that runs ROCm today, so that there is always a choice to make.
const DECOYS: [&str; 2] = ["gfx802", "gfx810"];

struct SelftestCase {
    name: &'static str,
    image: Vec<u8>,
    /// The entry that has to run.
    own: &'static SelftestObject,
}

impl Session {
    /// Takes the loader and the registry of `request`. With `requires_generic`, generic code has to run even where that
    /// is not predicted.
    pub fn selftest(
        &mut self,
        host: &Host,
        request: &Request,
        requires_generic: bool,
    ) -> Result<Verification, Failure> {
        let loader = request.loader.unwrap_or(if host.hip_library.is_some() { Loader::HipModule } else { Loader::Hsa });
        gfxfit_live::require_drivable(loader)?;
        let mut test = Verification { results: Vec::new(), ..Verification::empty(host.usable()?) };
        let mut lacks_generic_cases = false;
        for (device, agent) in host.agents.iter().enumerate() {
            let (cases, why_no_more) = cases(host, device, loader);
            lacks_generic_cases |= why_no_more.is_some();
            test.unverified.extend(why_no_more.map(|why| format!("GPU {device} ({}) {why}.", agent.processor)));
            let mut is_broken = false;
            for case in cases {
                let registry = request.registry.clone();
                let request = Request { loader: Some(loader), gpus: vec![device], registry, ..Request::default() };
                let mut result = self.run(host, request, &case)?;
                // A GPU that cannot run its own plain code is broken, and proves no prediction wrong.
                is_broken |= case.name == SPECIFIC && result.passed() != Some(true);
                if is_broken && result.predicted == Outcome::Loads {
                    (result.agrees, result.loads[0].agrees) = (true, true);
                }
                let hangs = is_broken && result.observed == Some(Observed::TimedOut);
                test.results.push(result);
                if hangs {
                    test.unverified
                        .push(format!("GPU {device} ({}) hangs, so no more was tried on it.", agent.processor));
                    break;
                }
            }
        }

        let is_required = |result: &GpuResult| {
            requires_generic
                || result.case.as_deref() == Some(SPECIFIC)
                || result.predicted == Outcome::Loads
                || result.loads[0].kernels > 0
        };
        let (required, others): (Vec<&GpuResult>, Vec<_>) = test.results.iter().partition(|result| is_required(result));
        let failed = required.iter().filter(|result| result.passed() != Some(true)).count();
        let unexplained = others.iter().filter(|result| !result.predicted.is_no()).count();
        let without_hip = if loader.is_hip() { "" } else { ", through HSA and not HIP" };
        let (gpus, predicted_failures) = (host.title() + without_hip, others.len());
        let specific = required.iter().filter(|result| result.case.as_deref() == Some(SPECIFIC)).count();
        (test.passed, test.message) = match failed {
            0 if requires_generic && lacks_generic_cases => {
                (Some(false), format!("The generic cases are required, and some were skipped on {gpus}."))
            }
            0 if specific < host.agents.len() => (None, format!("The self-test has no kernel for a GPU of {gpus}.")),
            0 if unexplained > 0 => {
                let cases = count(unexplained, "generic case");
                (None, format!("On {gpus}, {cases} did not load, and gfxfit cannot tell whether they should."))
            }
            0 if predicted_failures > 0 => (
                Some(true),
                format!(
                    "The self-test passed on {gpus}. As predicted, {} did not load.",
                    count(predicted_failures, "generic case")
                ),
            ),
            0 => (Some(true), format!("The self-test passed on {gpus}.")),
            _ => {
                (Some(false), format!("The self-test failed {failed} of {} on {gpus}.", count(required.len(), "case")))
            }
        };
        test.report = test.disagreements(host);
        Ok(test)
    }

    /// Whether the specific case is predicted to load on that GPU, and does not. Nothing is launched.
    pub(crate) fn fails_on_own_kernel(&mut self, host: &Host, device: usize, loader: Loader) -> Result<bool, Failure> {
        let Some(case) = cases(host, device, loader).0.into_iter().next() else { return Ok(false) };
        let request = Request { loader: Some(loader), gpus: vec![device], ..Request::default() };
        let result = self.try_image(host, &case.image, &request)?.results.remove(0);
        Ok(result.predicted == Outcome::Loads && result.observed != Some(Observed::Loads))
    }

    fn run(&mut self, host: &Host, request: Request, case: &SelftestCase) -> Result<GpuResult, Failure> {
        // The kernel adds to what is there, so the copy to the GPU is tested too.
        let inputs = format!("buffer:u32:{:?}", vec![7; THREADS as usize]);
        let arguments = [inputs, "buffer:u32:1".to_owned(), format!("u32:{SEED}")];
        let launch = Launch::parse("selftest", ["2", "64"], 0, &arguments, &mut |_| Ok(DataFile::default()))?;
        let request = Request { launch: Some(launch), ..request };
        let mut verification = self.try_image(host, &case.image, &request)?;
        let expected = (0..THREADS).map(|index| Number::Integer((7 + SEED * 3 + index).into())).collect();
        verification.compare(&[expected], 0.0);

        let mut result = verification.results.remove(0);
        let tag = result.outputs.take().and_then(|outputs| outputs.get(1)?.first().copied());
        let ran = OBJECTS.iter().find(|object| tag == Some(Number::Integer(object.tag().into())));
        result.entry = ran.map(|object| object.target.clone());
        if result.launch.as_deref() == Some("ok") && result.entry.as_ref() != Some(&case.own.target) {
            result.launch = Some(format!("wrong entry: {} should have run", case.own.target));
        }
        result.launch.take_if(|_| result.loads[0].kernels == 0);
        // This kernel is ours, so its failing to run is a surprise too.
        result.agrees &= result.predicted != Outcome::Loads
            || result.passed() == Some(true)
            || result.observed == Some(Observed::TimedOut);
        result.loads[0].path = case.name.to_owned();
        Ok(GpuResult { case: Some(case.name.to_owned()), ..result })
    }
}

/// Also says why some cases are left out, if any are.
fn cases(host: &Host, device: usize, loader: Loader) -> (Vec<SelftestCase>, Option<&'static str>) {
    let generic_of =
        |processor: &str| object(gfxfit_core::targets(&[processor], None).ok()?.pop()?.generic.as_deref()?);
    // A fat binary needs an entry for every GPU of the host, or one of them may spoil it for the others.
    let bundle = |entry_for: &dyn Fn(&str) -> Option<&'static SelftestObject>| {
        let ours = host.agents.iter().filter_map(|agent| entry_for(&agent.processor));
        let mut entries: Vec<&SelftestObject> = DECOYS.into_iter().filter_map(object).chain(ours).collect();
        entries.sort_by_key(|entry| entry.tag());
        entries.dedup_by_key(|entry| entry.tag());
        plain(&entries)
    };
    let processor = &host.agents[device].processor;
    let Some(own) = object(processor) else { return (Vec::new(), Some("is skipped: there is no kernel for it")) };
    if !loader.is_hip() {
        let bare = SelftestCase { name: SPECIFIC, image: own.bytes.clone(), own };
        return (vec![bare], Some("skips the generic cases: they are bundles, which HSA does not take"));
    }
    let mut cases = vec![SelftestCase { name: SPECIFIC, image: bundle(&object), own }];
    let Some(own) = generic_of(processor) else {
        return (cases, Some("skips the generic cases: it has no generic target"));
    };
    let (among, alone) = (bundle(&|processor| generic_of(processor).or(object(processor))), plain(&[own]));
    let images = [
        ("generic-in-plain", among.clone()),
        ("generic-in-compressed", compressed(&among)),
        ("generic-only-plain", alone.clone()),
        ("generic-only-compressed", compressed(&alone)),
    ];
    cases.extend(images.map(|(name, image)| SelftestCase { name, image, own }));
    (cases, None)
}
