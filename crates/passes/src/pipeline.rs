//! The order of the passes.

use ferrocl_ir::analysis::Cfg;
use ferrocl_ir::{EntityRef, FuncId, Function, Module, Program, Signature, verify};

use crate::butterflies::{copy_narrow_launches, copy_narrow_rounds};
use crate::calls::{Agreement, Budget, Functions, calls, inline_calls, reachable, remove_unused_parameters};
use crate::if_convert::convert_branches;
use crate::irreducible::make_reducible;
use crate::known::{Known, Launch};
use crate::loops::{
    accumulate_in_registers, carry_best_elements, hoist_with, regroup_invariants, rotate_loops, unroll,
};
use crate::memory::{Aliasing, Origins, Regions, forward_memory, remove_overwritten_stores, split_pointers};
use crate::promote::promote_slots;
use crate::simplify::remove_dead_code;
use crate::sink_stores::sink_stores;
use crate::{Error, Specialisation, simplify, sub_group_size};

/// How deep a nest of loops can be unrolled, and a chain of pointers to slots promoted.
const MAX_ROUNDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effort {
    /// Only what saves the back end more time than it takes.
    Quick,
    /// All but what multiplies the code, and with it the back end's time.
    Brisk,
    /// As the next, but leaves trees and long loops rolled.
    Sparing,
    Full,
    /// Also unrolls longer loops, and any with barriers.
    Lavish,
}

/// `kernel` indexes `module.kernels`. The module must be verified and complete.
pub fn prepare(
    module: &Module,
    kernel: usize,
    facts: &Specialisation,
    effort: Effort,
) -> Result<Program, Error> {
    let kernel = &module.kernels[kernel];
    let launch = Launch { module, kernel, facts };
    let pipeline = Pipeline { effort, known: Known { launch: Some(launch), regions: None } };

    let mut functions = reachable(&module.functions, kernel.entry);
    functions.values_mut().for_each(make_reducible);
    functions = pipeline.inline(functions, Budget::frugal, |func| pipeline.clean(func))?;
    if effort != Effort::Quick {
        pipeline.propagate_arguments(&mut functions, |func, changed| {
            if changed {
                pipeline.clean(func);
            }
        });
        functions = pipeline.inline(functions, Budget::generous, |func| pipeline.unroll(func))?;
    }
    if effort > Effort::Brisk
        && let Some(entry) = functions.values_mut().next_back()
    {
        // Where even the global size is known, an argument is unknown because it keeps changing.
        if copy_narrow_rounds(entry) || facts.global_size.is_some() && copy_narrow_launches(entry) {
            pipeline.clean(entry);
        }
    }

    let regions = Regions::new(launch, &functions)?;
    let pipeline = Pipeline { effort, known: Known { launch: Some(launch), regions: Some(&regions.table) } };
    let signatures: Vec<Signature> = functions.values().map(|func| func.signature.clone()).collect();
    functions.iter_mut().for_each(|(id, func)| split_pointers(func, id, &regions, &signatures));
    pipeline.propagate_arguments(&mut functions, |func, _| pipeline.simplify(func));
    pipeline.finish(&mut functions, launch, &regions);

    let program = Program {
        name: kernel.name.clone(),
        functions: prune(&functions),
        arguments: kernel.arguments.clone(),
        regions: regions.table,
        private_size: regions.private_size,
        sub_group_size: sub_group_size(kernel),
    };
    debug_assert_eq!(verify::program(&program), Ok(()));
    Ok(program)
}

fn prune(functions: &Functions) -> Functions {
    reachable(functions, FuncId::new(functions.len() - 1))
}

struct Pipeline<'a> {
    effort: Effort,
    known: Known<'a>,
}

impl Pipeline<'_> {
    fn simplify(&self, func: &mut Function) {
        match self.effort {
            Effort::Quick => _ = simplify::once(func, self.known),
            _ => simplify::thoroughly(func, self.known),
        }
    }

    fn clean(&self, func: &mut Function) {
        promote_slots(func);
        self.simplify(func);
        for _ in 0..MAX_ROUNDS {
            if !promote_slots(func) {
                break;
            }
            self.simplify(func);
        }
    }

    fn unroll(&self, func: &mut Function) {
        self.clean(func);
        for _ in 0..MAX_ROUNDS {
            if !unroll(func, self.effort) {
                break;
            }
            self.clean(func);
        }
        convert_branches(func);
        self.clean(func);
    }

    /// Works from the callees up, so that each is measured and copied in its optimised form.
    fn inline(
        &self,
        mut functions: Functions,
        budget: fn(&Functions) -> Budget,
        optimise: impl Fn(&mut Function),
    ) -> Result<Functions, Error> {
        let mut budget = budget(&functions);
        for id in functions.keys() {
            let mut func = std::mem::take(&mut functions[id]);
            let chosen = budget.choose(id, &func)?;
            inline_calls(&mut func, &functions, &chosen);
            optimise(&mut func);
            budget.record(id, &func);
            functions[id] = if id.index() + 1 < functions.len() { func.compacted() } else { func };
        }
        Ok(prune(&functions))
    }

    /// Works from the entry down. `optimise` learns whether the function gained anything.
    fn propagate_arguments(&self, functions: &mut Functions, optimise: impl Fn(&mut Function, bool)) {
        let mut agreement = Agreement::default();
        for (id, func) in functions.iter_mut().rev() {
            let changed = agreement.apply(id, func);
            optimise(func, changed);
            agreement.observe_calls(func);
        }
    }

    /// The passes that need to know regions.
    fn finish(&self, functions: &mut Functions, launch: Launch, regions: &Regions) {
        let origins = Origins::of_regions(launch, &regions.table);
        let mut passed: Vec<Vec<Origins>> =
            functions.values().map(|func| vec![Origins::default(); func.signature.params.len()]).collect();
        for (id, func) in functions.iter_mut().rev() {
            let aliasing = Aliasing::new(func, &passed[id.index()], &regions.table, &origins, &[]);
            aliasing.refine_spaces(func);
            for (call, callee) in calls(func) {
                for (all, &arg) in passed[callee.index()].iter_mut().zip(&func.values[call].args) {
                    *all = *all | aliasing.origins(func, arg);
                }
            }
        }

        let (mut writes, mut kept) = (Vec::new(), Vec::new());
        for (id, func) in functions {
            if self.effort != Effort::Quick {
                let analyse = |func: &Function| {
                    Aliasing::new(func, &passed[id.index()], &regions.table, &origins, &writes)
                };
                self.optimise_memory(func, analyse);
                writes.push(analyse(func).written());
            }
            kept.push(remove_unused_parameters(func, &kept));
        }
    }

    fn optimise_memory<'a>(&self, func: &mut Function, analyse: impl Fn(&Function) -> Aliasing<'a>) {
        // A load that is merged with another can make the addresses of later ones equal.
        for _ in 0..2 {
            if !forward_memory(func, &analyse(func)) {
                break;
            }
            self.simplify(func);
        }
        remove_overwritten_stores(func, &analyse(func));
        // Each round reaches one level further out in a nest of branches.
        for _ in 0..MAX_ROUNDS {
            if !sink_stores(func) {
                break;
            }
            self.simplify(func);
        }
        convert_branches(func);
        self.simplify(func);
        rotate_loops(func);
        self.simplify(func);
        let aliasing = analyse(func);
        hoist_with(func, &aliasing);
        if regroup_invariants(func) {
            remove_dead_code(func, &Cfg::new(func));
            hoist_with(func, &aliasing);
        }
        self.simplify(func);
        accumulate_in_registers(func, &analyse(func));
        carry_best_elements(func, &analyse);
        self.simplify(func);
        if forward_memory(func, &analyse(func)) {
            self.simplify(func);
        }
    }
}
