//! The processor's gather instructions.

use ferrocl_ir::Type;

use super::Addresses;
use super::check::leftover_scale;
use super::group::extent;
use super::load::windows;
use crate::function::{Chunks, Emitter};
use crate::llvm::Val;

impl Emitter<'_> {
    pub(super) fn uses_gathers(&self) -> bool {
        self.target.gathers && self.width >= 8
    }

    /// Loads a word for each lane, since gathers come no narrower and three bytes would take two loads. The
    /// spare bytes are taken from the aligned word that the lane reads anyway, so they lie in the same page even
    /// where they are out of bounds.
    pub(super) fn gather_narrow(
        &mut self,
        base: Val,
        indices: &[Val],
        scale: i64,
        ty: Type,
        distances: &[i64],
    ) -> Vec<Chunks> {
        // An offset may need all 32 bits. A gather takes it as signed, and a lane's own load as unsigned.
        let bias = if self.uses_gathers() { (1 << 31) - 4 } else { -4 };
        let offsets = self.map(&[indices], |e, index| e.w.binary_const("mul", index[0], scale));
        let mut results = vec![Chunks::new(); distances.len()];
        for cluster in windows(distances, 5 - i64::from(ty.bytes())) {
            let wanted = extent(&cluster.iter().map(|&member| distances[member]).collect::<Vec<_>>(), ty);
            let start = self.displaced(base, wanted.start + bias);
            let low_bits = self.w.convert("ptrtoint", start, Type::I32.into());
            let low_bits = self.w.splat(low_bits, self.width);
            let words = self.map(&[&offsets], |e, offset| {
                let address = e.w.binary("add", offset[0], low_bits);
                let skew = e.w.binary_const("and", address, 3);
                let spare = e.w.constant(skew.ty, (4 - (wanted.end - wanted.start)) as u64);
                let early = e.w.overloaded("umin", &[skew, spare]);
                let offset = e.w.binary("sub", offset[0], early);
                let offset = e.w.binary_const("sub", offset, bias);
                let places = Addresses::Indexed { base: Some(start), indices: [offset][..].into(), scale: 1 };
                let (word, shift) =
                    (e.load_lanes(&places, 0, Type::I32, &[0])[0], e.w.binary_const("shl", early, 3));
                e.w.binary("lshr", word, shift)
            });
            for member in cluster {
                results[member] = self.part_of(&words, distances[member] - wanted.start, ty);
            }
        }
        results
    }

    /// The element that starts so many bytes into each word.
    pub(super) fn part_of(&mut self, words: &[Val], bytes: i64, ty: Type) -> Chunks {
        self.map(&[words], |e, word| {
            let shifted = e.w.binary_const("lshr", word[0], 8 * bytes);
            e.w.resize(shifted, ty, false)
        })
    }

    pub(super) fn gather(&mut self, pointers: Val, ty: Type) -> Val {
        let ty = pointers.ty.with(ty);
        let (every_lane, zero) = (self.w.constant(ty.with(Type::Bool), 1), self.w.constant(ty, 0));
        let name = format_args!("masked.gather.{}.{}", ty.suffix(), pointers.ty.suffix());
        self.w.intrinsic(name, ty, &[pointers, Val::i32(1), every_lane, zero])
    }

    pub(super) fn vector_of_pointers(&mut self, base: Val, distance: i64, indices: Val, scale: i64) -> Val {
        let (base, leftover) = (self.displaced(base, distance), leftover_scale(scale));
        let indices = self.w.binary_const("mul", indices, leftover);
        self.w.element(
            base,
            Type::int_of_bytes((scale / leftover) as u32).expect("x86 has this scale"),
            indices,
        )
    }
}
