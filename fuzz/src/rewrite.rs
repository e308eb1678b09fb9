//! Any file through `slim` and `mend`, in memory.

use std::io;

use gfxfit_core::{Inventory, Question, Reader, Source};
use gfxfit_rewrite::{Contents, Goal, Rewriter, Scratch, Storage};

const PATH: &str = "input";

pub(crate) fn examine(bytes: &[u8]) -> bool {
    let inventory = Reader::new().read(PATH, &bytes);
    let is_whole =
        inventory.problems().is_empty() && inventory.summary().targets.keys().any(|it| it.processor() == "gfx1030");
    for (goal, gpu) in
        [(Goal::Slim { compress: true }, "gfx1030"), (Goal::Mend, "gfx1031")].into_iter().filter(|_| is_whole)
    {
        let mut question = Question::about(gpu);
        question.rocm = Some("6.3".to_owned());
        if let Some(once) = rewritten(goal, &question, bytes, inventory.clone()) {
            let again = Reader::new().read(PATH, &once);
            assert_eq!(again.problems(), [], "the result cannot be read");
            assert!(rewritten(goal, &question, &once, again).is_none(), "a second pass changes it");
        }
    }
    is_whole
}

fn rewritten(goal: Goal, question: &Question, bytes: &[u8], inventory: Inventory) -> Option<Vec<u8>> {
    let mut memory = Memory { input: Contents::new(bytes.to_vec()), output: None };
    let rewrite = Rewriter::new(goal, &question.parse().unwrap()).run(inventory, &(PATH, bytes), &mut memory).ok()?;
    let output = memory.output.filter(|_| !rewrite.refused)?;
    assert_eq!(output.len() as u64, rewrite.new_bytes);
    Some(output)
}

#[derive(Default)]
struct Memory {
    input: Contents,
    output: Option<Vec<u8>>,
}

impl Storage for Memory {
    fn name(&self) -> String {
        PATH.to_owned()
    }

    fn size(&self) -> u64 {
        self.input.size()
    }

    fn open(&self, _: &str) -> io::Result<Contents> {
        Ok(self.input.clone())
    }

    fn scratch(&self) -> io::Result<Box<dyn Scratch>> {
        Ok(Box::new(Self::default()))
    }

    fn stage(&mut self, path: &str, _: &str, contents: &Contents) -> io::Result<Contents> {
        assert_eq!(path, PATH, "it writes another file");
        contents.write_to(self.output.insert(Vec::new())).map(|()| contents.clone())
    }

    fn stage_removal(&mut self, _: &str) {}

    fn commit(&mut self) -> io::Result<String> {
        Ok(String::new())
    }
}

impl Scratch for Memory {
    fn keep(&mut self, bytes: &[u8]) -> io::Result<Contents> {
        Ok(Contents::new(bytes.to_vec()))
    }
}
