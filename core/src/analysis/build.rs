//! An input that stays open, so that each part of it is read only once.

use std::sync::{Arc, OnceLock};

use super::audit::check_with_audits;
use super::instructions::{Disassembly, Function, KernelPlace};
use super::kernels::{Depth, KernelTable, KernelTask, Kernels, ReadKernels, picked_code};
use super::plan::{BuildPlan, GenericFit, generic_fits, plan};
use super::size::{SizeReport, StreamMaps, size};
use crate::compat::{Question, Report};
use crate::extract::{Extract, ExtractError, Extraction, Sources, plan_extraction};
use crate::file_path::FilePath;
use crate::input::Source;
use crate::inventory::Inventory;
use crate::problem::Problem;
use crate::question_error::QuestionError;
use crate::read::Reader;

/// A file, a package or a folder of files that has been read, and is kept open for questions.
///
/// An inventory does not hold kernels, nor what each target takes of a compressed bundle. A build goes back to its files
/// for each of these when it is first needed, and keeps it.
pub struct Build<'a> {
    name: FilePath,
    inventory: Inventory,
    sources: Box<dyn Sources + Send + Sync + 'a>,
    /// One for each [`Depth`].
    tables: [KernelTables; 2],
    streams: OnceLock<StreamMaps>,
}

#[derive(Default)]
struct KernelTables {
    /// Of the code objects that one question was about.
    some: OnceLock<Arc<KernelTable>>,
    all: OnceLock<Arc<KernelTable>>,
}

impl<'a> Build<'a> {
    /// Reads one file or package. `path` only labels the results.
    pub fn read(path: &str, source: impl Source + Send + 'a) -> Self {
        Self::new(path, Reader::new().read(path, &source), (path.to_owned(), source))
    }

    /// For an inventory that is already there, and the files that it was read from.
    ///
    /// `name` is the path of the one file or folder. [`diff`](super::diff()) pairs files by the rest of their paths.
    pub fn new(name: &str, inventory: Inventory, sources: impl Sources + Send + Sync + 'a) -> Self {
        Self {
            name: name.into(),
            inventory,
            sources: Box::new(sources),
            tables: Default::default(),
            streams: OnceLock::new(),
        }
    }

    /// Its GPU code, for [`check`](crate::check) and [`plan_extraction`].
    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    /// Carries out an extraction on its files.
    ///
    /// # Errors
    ///
    /// As [`Extraction::run`].
    pub fn extract(&self, extraction: Extraction<'_>) -> Result<(), ExtractError> {
        extraction.run(&*self.sources)
    }

    /// As [`check`](crate::check). Where only an unsafe override would load the code, it also [reads the
    /// instructions](super::audit), to offer that or to say which one is in the way.
    ///
    /// # Errors
    ///
    /// If the question cannot be put.
    pub fn check(&self, question: &Question) -> Result<Report, QuestionError> {
        let question = question.parse()?;
        let report = question.check(&self.inventory)?;
        if report.survey || report.verdicts.iter().all(|verdict| verdict.unread_targets().next().is_none()) {
            return Ok(report);
        }
        check_with_audits(&mut self.inventory.clone(), &*self.sources, |inventory| question.check(inventory))
    }

    /// Every kernel or, if the question names a GPU, those that it would load. If it loads none, those built for it.
    ///
    /// # Errors
    ///
    /// If the question cannot be put, or names more than one kind of GPU.
    pub fn kernels(&self, question: &Question) -> Result<Kernels, QuestionError> {
        self.kernels_at(Depth::Figures, question)
    }

    /// The same, each with its [instructions counted](super::Kernel::instructions). That decodes all of their code.
    ///
    /// # Errors
    ///
    /// As [`Build::kernels`].
    pub fn kernels_with_instructions(&self, question: &Question) -> Result<Kernels, QuestionError> {
        self.kernels_at(Depth::Instructions, question)
    }

    fn kernels_at(&self, depth: Depth, question: &Question) -> Result<Kernels, QuestionError> {
        let (objects, gpu) = picked_code(&self.inventory, question)?;
        let kept = self.inventory.filtered(&question.filter()?)?;
        Ok(Kernels::new((self.kernel_table(&objects, depth), depth), &objects, gpu, kept.problems()))
    }

    /// The code of those kernels and of the functions beside them, where they have each word of `filter`.
    ///
    /// Words are as for [`Kernels::retain_matching`].
    ///
    /// # Errors
    ///
    /// As [`Build::kernels`].
    pub fn disassemble(&self, question: &Question, filter: &str) -> Result<Disassembly, QuestionError> {
        let (objects, gpu) = picked_code(&self.inventory, question)?;
        let kept = self.inventory.filtered(&question.filter()?)?;
        Ok(Disassembly::of(&objects, (gpu.as_ref().map(|gpu| &*gpu.name), filter), kept.problems(), &*self.sources))
    }

    /// The code of one of its kernels.
    ///
    /// # Errors
    ///
    /// If that cannot be read again, or its processor is not one that gfxfit decodes.
    pub fn function(&self, place: KernelPlace<'_>) -> Result<Function, Problem> {
        place.read(&*self.sources)
    }

    /// Reads the kernels that one question is about, and no others. It saves time in a program that asks only once.
    ///
    /// # Errors
    ///
    /// As [`Build::kernels`].
    pub fn preload_kernels(&self, question: &Question) -> Result<(), QuestionError> {
        let (objects, _) = picked_code(&self.inventory, question)?;
        self.tables[Depth::Figures as usize].some.get_or_init(|| self.read_kernels(objects, Depth::Figures));
        Ok(())
    }

    /// The first of [`Build::kernels`], from so many code objects. They are there long before all are read.
    ///
    /// # Errors
    ///
    /// As [`Build::kernels`].
    pub fn first_kernels(&self, question: &Question, code_objects: usize) -> Result<Kernels, QuestionError> {
        let (mut objects, gpu) = picked_code(&self.inventory, question)?;
        objects.truncate(code_objects);
        Ok(Kernels::new((&self.read_kernels(objects.clone(), Depth::Figures), Depth::Figures), &objects, gpu, &[]))
    }

    /// Divides the work of reading every kernel, for programs whose workers share no memory.
    ///
    /// Give what each task reads to [`Build::adopt_kernels`]. Both serialize for another process of the same gfxfit.
    pub fn kernel_tasks(&self) -> Vec<KernelTask> {
        KernelTask::dividing(&self.all_objects(), Depth::Figures)
    }

    /// The same for [`Build::kernels_with_instructions`] and [`diff`](super::diff()), and for [`Build::adopt_instructions`].
    pub fn instruction_tasks(&self) -> Vec<KernelTask> {
        KernelTask::dividing(&self.all_objects(), Depth::Instructions)
    }

    /// Takes the kernels that were read for [`Build::kernel_tasks`], in place of reading them itself.
    ///
    /// # Panics
    ///
    /// If the tasks were those of other files.
    pub fn adopt_kernels(&self, parts: impl IntoIterator<Item = ReadKernels>) {
        self.adopt(Depth::Figures, parts);
    }

    /// The same for [`Build::instruction_tasks`].
    ///
    /// # Panics
    ///
    /// If the tasks were those of other files.
    pub fn adopt_instructions(&self, parts: impl IntoIterator<Item = ReadKernels>) {
        self.adopt(Depth::Instructions, parts);
    }

    fn adopt(&self, depth: Depth, parts: impl IntoIterator<Item = ReadKernels>) {
        let table = || Arc::new(KernelTable::new(&self.inventory, self.all_objects(), parts));
        self.tables[depth as usize].all.get_or_init(table);
    }

    /// Where its bytes go. What dropping a target loses is judged on the question's GPUs, or else on every current one.
    ///
    /// # Errors
    ///
    /// If the question cannot be put.
    pub fn size(&self, question: &Question) -> Result<SizeReport, QuestionError> {
        size(&self.inventory, self.streams.get_or_init(|| StreamMaps::read(self)), question)
    }

    /// As [`plan`](super::plan()), with what the plan would save and lose of this build, and whether its code
    /// [keeps to](Build::generic_fits) each generic target of the plan.
    ///
    /// # Errors
    ///
    /// If the question cannot be put, or names no GPU.
    pub fn plan(&self, question: &Question) -> Result<BuildPlan, QuestionError> {
        let Question { registry, include, exclude, .. } = question.clone();
        let files = Question { registry, include, exclude, ..Question::default() };
        let mut plan = plan(question, Some(&self.size(&files)?))?;
        for generic in &mut plan.generics {
            generic.build_fits = self.generic_fits(&generic.name, &files)?;
        }
        Ok(plan)
    }

    /// Whether its code for a generic target, and for each processor that this covers, keeps to that target's instructions.
    ///
    /// # Errors
    ///
    /// If the question cannot be put. Only its globs count.
    pub fn generic_fits(&self, generic: &str, question: &Question) -> Result<Vec<GenericFit>, QuestionError> {
        let objects = plan_extraction(&*self.inventory.filtered(&question.filter()?)?, &Question::default())?;
        Ok(generic_fits(&objects, generic, &*self.sources))
    }

    /// A table that has the kernels of `objects`, and perhaps others.
    pub(super) fn kernel_table(&self, objects: &[Extract], depth: Depth) -> &Arc<KernelTable> {
        let KernelTables { some, all } = &self.tables[depth as usize];
        // Decoding is dear, and most programs ask only once.
        if depth == Depth::Instructions && all.get().is_none() {
            some.get_or_init(|| self.read_kernels(objects.to_vec(), depth));
        }
        let read_all = || self.read_kernels(self.all_objects(), depth);
        some.get().filter(|table| table.has_all(objects)).unwrap_or_else(|| all.get_or_init(read_all))
    }

    fn all_objects(&self) -> Vec<Extract> {
        plan_extraction(&self.inventory, &Question::default()).expect("an empty question can always be put")
    }

    fn read_kernels(&self, objects: Vec<Extract>, depth: Depth) -> Arc<KernelTable> {
        let read = KernelTask::for_all(&objects, depth).read(&*self.sources);
        Arc::new(KernelTable::new(&self.inventory, objects, [read]))
    }

    /// A file's path within the build.
    pub(super) fn member(&self, path: &FilePath) -> FilePath {
        path.below(&self.name)
    }
}
