//! Lays a local array of vectors or records out as one array, a *plane*, for each component.
//!
//! Neighbouring work-items then touch neighbouring bytes, and need no shuffles. It is legal where every access
//! is known to be to one whole component of some element. Each plane is a region with as many elements as the
//! array, so the same indices are out of bounds.

use ferrocl_ir::{
    BinaryOp, Builder, EntityRef, Function, Op, Program, RegionData, RegionId, SecondaryMap, Space, Type,
    Value,
};

use crate::edit::{accessed_type, with_factor};
use crate::simplify;

const MAX_PLANES: u32 = 8;
/// Of the sum that makes an offset.
const MAX_DEPTH: u32 = 6;

/// An offset as a number of elements, and a place within the element.
#[derive(Default)]
struct Place {
    /// Values and their factors.
    terms: Vec<(Value, i64)>,
    bytes: i64,
}

impl Place {
    fn new(func: &Function, offset: Value, element: i64) -> Option<Place> {
        let mut place = Place::default();
        place.add(func, offset, element, MAX_DEPTH)?;
        Some(place)
    }

    fn add(&mut self, func: &Function, value: Value, element: i64, depth: u32) -> Option<()> {
        let inst = &func.values[value];
        if let Some(bits) = func.as_constant(value) {
            self.bytes = self.bytes.checked_add(bits as i64)?;
        } else if inst.op == Op::Binary(BinaryOp::Add) {
            inst.args.iter().try_for_each(|&arg| self.add(func, arg, element, depth.checked_sub(1)?))?;
        } else {
            let (index, scale) = with_factor(func, value)?;
            self.terms.push((scale as i64 % element == 0).then_some((index, scale as i64 / element))?);
        }
        Some(())
    }
}

/// Whether [`split_into_planes`] would change anything.
pub fn has_planes(program: &Program) -> bool {
    component_sizes(program).values().any(Option::is_some)
}

pub fn split_into_planes(program: &mut Program) {
    for (region, size) in
        component_sizes(program).iter().filter_map(|(region, size)| Some((region, (*size)?)))
    {
        let whole = &program.regions[region];
        let (element, count) = (i64::from(whole.element_size), whole.element_size / size);
        let plane = RegionData {
            size: whole.size.map(|all| all / u64::from(count)),
            element_size: size,
            ..whole.clone()
        };
        let mut planes = vec![region];
        planes.extend((1..count).map(|_| program.regions.push(plane.clone())));
        program.regions[region] = plane;
        program.functions.values_mut().for_each(|func| redirect(func, &planes, element));
    }
    program.functions.values_mut().for_each(simplify);
}

/// For each region that can be split, the size of its components.
fn component_sizes(program: &Program) -> SecondaryMap<RegionId, Option<u32>> {
    let (mut sizes, mut refused) = (SecondaryMap::<_, Option<u32>>::new(), Vec::new());
    for func in program.functions.values() {
        for value in func.instructions() {
            let inst = &func.values[value];
            let Some(&pointer) = inst.args.first().filter(|&&arg| func.ty(arg) == Type::Ptr) else {
                continue;
            };
            let (region, offset) = func.pointer_parts(pointer);
            let Some(region) = func.as_constant(region).map(|id| RegionId::new(id as usize)) else {
                match inst.op {
                    Op::Load(access) | Op::Store(access)
                        if !matches!(access.space, Space::Local | Space::Generic) =>
                    {
                        continue;
                    }
                    _ => return SecondaryMap::new(),
                }
            };
            let Some(data) = program.regions.get(region).filter(|data| data.space == Space::Local) else {
                continue;
            };
            let element = i64::from(data.element_size);
            let fits = |&size: &u32| {
                data.element_size.is_multiple_of(size)
                    && (2..=MAX_PLANES).contains(&(data.element_size / size))
                    && data.size.is_some_and(|all| all.is_multiple_of(element as u64))
                    && Place::new(func, offset, element)
                        .is_some_and(|place| place.bytes % i64::from(size) == 0)
            };
            let is_plain = matches!(inst.op, Op::Load(_) | Op::Store(_));
            match is_plain.then(|| accessed_type(func, value).bytes()).filter(fits) {
                Some(size) if *sizes[region].get_or_insert(size) == size => {}
                _ => refused.push(region),
            }
        }
    }
    refused.into_iter().for_each(|region| sizes[region] = None);
    sizes
}

/// The first of the `planes` was the whole array, and had elements of this size.
fn redirect(func: &mut Function, planes: &[RegionId], element: i64) {
    let size = element / planes.len() as i64;
    for block in func.blocks.keys() {
        for value in std::mem::take(&mut func.blocks[block].insts) {
            let inst = &func.values[value];
            if inst.op == Op::MakePtr
                && func.as_constant(inst.args[0]) == Some(planes[0].as_u32().into())
                && let Some(Place { terms, bytes }) = Place::new(func, inst.args[1], element)
            {
                let b = &mut Builder::at(func, block);
                let start = b.constant(Type::I64, (bytes.div_euclid(element) * size) as u64);
                let offset = terms.into_iter().fold(start, |sum, (index, factor)| {
                    let term = b.binary_const(BinaryOp::Mul, index, (factor * size) as u64);
                    b.binary(BinaryOp::Add, term, sum)
                });
                let plane = planes[(bytes.rem_euclid(element) / size) as usize];
                func.values[value].args = [b.constant(Type::I32, plane.as_u32().into()), offset][..].into();
            }
            func.blocks[block].insts.push(value);
        }
    }
}
