//! A launch, written as for the command.

use std::collections::HashMap;

use gfxfit_live::{DataFile, Failure, Launch, NUMBER_FILE_BYTES, Number, tolerance};
use gloo_file::Blob;
use gloo_file::futures::{read_as_bytes, read_as_text};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::components::{Fold, TextBox, setting};
use crate::messages::PickedFile;
use crate::services::files;

#[derive(Clone, Default, PartialEq)]
pub(super) struct LaunchText {
    kernel: String,
    blocks: String,
    threads: String,
    lds: String,
    arguments: String,
    expected: String,
    tolerance: String,
    attachments: Vec<PickedFile>,
}

/// A launch, what its buffers should hold afterwards, and the tolerance.
pub(super) type ParsedLaunch = (Launch, Vec<Vec<Number>>, f64);

impl LaunchText {
    pub(super) fn is_filled(&self) -> bool {
        !self.kernel.trim().is_empty()
    }

    pub(super) async fn parse(&self) -> Result<Option<ParsedLaunch>, Failure> {
        if !self.is_filled() {
            let is_blank = self.arguments.trim().is_empty() && self.expected.trim().is_empty();
            return if is_blank { Ok(None) } else { Err(Failure::usage("the launch needs its kernel's name")) };
        }
        let mut contents = HashMap::new();
        for PickedFile { path, file } in
            self.attachments.iter().filter(|picked| files::size(&picked.file) <= NUMBER_FILE_BYTES)
        {
            let blob = Blob::from(web_sys::Blob::from(file.clone()));
            if let (Ok(bytes), Ok(text)) = (read_as_bytes(&blob).await, read_as_text(&blob).await) {
                contents.insert(path.as_str(), DataFile { bytes, text });
            }
        }
        let attachment = &mut |name: &str| {
            contents
                .get(name)
                .cloned()
                .ok_or_else(|| Failure::usage(format!("the file {name} is not among the data files, or is too large")))
        };
        let or =
            |text: &String, usual: &str| if text.trim().is_empty() { usual.to_owned() } else { text.trim().to_owned() };
        let lines = |text: &str| {
            text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect::<Vec<_>>()
        };
        let lds = or(&self.lds, "0").parse().map_err(|_| Failure::usage("dynamic LDS is a whole number of bytes"))?;
        let tolerance = tolerance(&or(&self.tolerance, "0"))?;
        let launch = Launch::parse(
            &self.kernel,
            [&or(&self.blocks, "1"), &or(&self.threads, "1")],
            lds,
            &lines(&self.arguments),
            attachment,
        )?;
        let expected = launch.expected(&lines(&self.expected), attachment)?;
        Ok(Some((launch, expected, tolerance)))
    }
}

pub(super) fn launch_form(text: &UseStateHandle<LaunchText>) -> Html {
    let field = |id, label, placeholder, part: fn(&mut LaunchText) -> &mut String| {
        let current = (**text).clone();
        let value = part(&mut current.clone()).clone();
        let on_change = setting(text).reform(move |value| {
            let mut next = current.clone();
            *part(&mut next) = value;
            next
        });
        html! { <TextBox {id} {label} {placeholder} {value} {on_change} /> }
    };
    let current = (**text).clone();
    let onchange = setting(text).reform(move |event: Event| LaunchText {
        attachments: files::chosen(event.target_unchecked_into::<HtmlInputElement>().files()),
        ..current.clone()
    });
    let forms = "u32:7, buffer:f32:128, buffer:u8:[1,2,3] or buffer:u8:@FILE";
    let arguments = field("arguments", "Arguments, one to a line", forms, |text| &mut text.arguments);
    let expected =
        field("expected", "Expected, a line for each buffer", "1,2,3 or @FILE or any", |text| &mut text.expected);
    html! {
        <Fold class="launch" summary={html! { {"Launch a kernel too"} }}>
            <div class="columns">
                {field("kernel", "Kernel", "Its mangled name", |text| &mut text.kernel)}
                {field("blocks", "Blocks", "1, or X,Y,Z", |text| &mut text.blocks)}
                {field("threads", "Threads in each", "1, or X,Y,Z", |text| &mut text.threads)}
                {field("lds", "Dynamic LDS", "0", |text| &mut text.lds)}
            </div>
            {arguments}
            <div class="columns">
                {expected}
                {field("tolerance", "Relative tolerance", "0", |text| &mut text.tolerance)}
                <label class="field"><span>{"Data files"}</span><input type="file" multiple=true {onchange} /></label>
            </div>
        </Fold>
    }
}
