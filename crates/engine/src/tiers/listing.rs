//! What the compiler makes of a kernel, as text for people.

use std::fmt::Write;

use ferrocl_abi::{GangLayout, MAX_LANES};
use ferrocl_ir::{ArgumentKind, Space, Span};
use ferrocl_passes::{Effort, Specialisation, prepare};
use ferrocl_vectorize::Setting;

use super::order::{Order, Receipt};
use crate::{Kernel, helper, on_large_stack};

/// The local size of a kernel that requires none, for a range of one dimension and of more.
const TYPICAL_GROUPS: [[u64; 3]; 2] = [[256, 1, 1], [16, 16, 1]];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// After the scalar passes.
    Ir,
    Assembly,
    /// How the kernel was vectorised, or why it was not.
    Remarks,
}

impl Kernel {
    /// For a typical launch. Where there is no listing, the text says why.
    pub fn listing(&self, listing: Listing) -> String {
        let text = on_large_stack(|| match listing {
            Listing::Ir => prepare(&self.unit.module, self.index, &Specialisation::default(), Effort::Full)
                .map_or_else(|error| error.to_string(), |program| program.to_string()),
            Listing::Assembly | Listing::Remarks => self.tuned_listing(listing).unwrap_or_else(|reason| {
                format!("not vectorised, so it runs in the instant tier: {reason}\n")
            }),
        });
        text.unwrap_or_else(|error| error.to_string())
    }

    fn typical_order(&self) -> Order {
        let required = self.declaration().required_group_size.map(|size| size.map(u64::from));
        let local_size = required.or(Some(TYPICAL_GROUPS[usize::from(self.summary().dimensions > 1)]));
        let id_limits = match self.summary().dimensions {
            0 | 1 if required.is_none_or(|size| size[1..] == [1, 1]) => [1 << 30, 1, 1],
            0..=2 if required.is_none_or(|size| size[2] == 1) => [1 << 15, 1 << 15, 1],
            _ => [1 << 15; 3],
        };
        let mut facts =
            Specialisation { local_size, enqueued_local_size: local_size, ..Specialisation::default() };
        for (index, argument) in (0..).zip(&self.declaration().arguments) {
            facts.argument(index).unaliased =
                matches!(argument.kind, ArgumentKind::Pointer { space, .. } if space != Space::Local);
        }
        let setting = Setting {
            local_size,
            enqueued_local_size: local_size,
            global_size: None,
            id_limits: id_limits.map(Some),
            has_offset: false,
            items_per_thread: MAX_LANES as u32,
            cuts_groups: false,
            is_urgent: false,
        };
        Order {
            facts,
            setting,
            isa: self.unit.settings.isa,
            stoppable: false,
            may_give_up: true,
            may_go_solo: false,
            rank: 0,
            tweaks: Vec::new(),
        }
    }

    fn tuned_listing(&self, listing: Listing) -> Result<String, String> {
        let compiler = helper::compiler().ok_or("there is no libLLVM to use; see `ferrocl info`")?;
        let compiled = compiler
            .list(self.typical_order().encode(self))
            .wait()
            .clone()
            .map_err(|error| error.to_string())?;
        if listing == Listing::Assembly {
            return Ok(compiled.assembly);
        }
        let receipt = Receipt::decode(&compiled.metadata).ok_or("the helper's answer is damaged")?;
        let mut text = match receipt.plan.gang {
            gang if gang.lanes() == 1 && receipt.may_spin => {
                "not vectorised: a work-item may wait in a loop for another\n".to_owned()
            }
            gang if gang.lanes() == 1 => "not vectorised: scalar code is likely to be faster\n".to_owned(),
            GangLayout::Tile { columns, rows: 1, along, .. } => {
                format!("vectorised: {columns} work-items along dimension {along}\n")
            }
            GangLayout::Tile { columns, rows, along, across } => {
                format!(
                    "vectorised: {columns} work-items along dimension {along} by {rows} along dimension {across}\n"
                )
            }
            GangLayout::Linear { lanes } => {
                format!("vectorised: {lanes} work-items in order of their local ids\n")
            }
        };
        self.describe(&mut text, &receipt.scattered, "neighbouring work-items access scattered addresses");
        self.describe(
            &mut text,
            &receipt.divergent_loops,
            "work-items may leave this loop at different times",
        );
        Ok(text)
    }

    fn describe(&self, text: &mut String, spans: &[Span], remark: &str) {
        let locations = spans.iter().filter_map(|&span| self.unit.module.sources.locate(span));
        let mut lines: Vec<(&str, u32)> = locations.map(|location| (location.file, location.line)).collect();
        lines.dedup();
        lines.into_iter().for_each(|(file, line)| _ = writeln!(text, "{file}:{line}: {remark}"));
    }
}
