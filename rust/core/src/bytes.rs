//! Copying, comparing and hashing a word at a time.
//!
//! Firmware usually links a C library built for size, whose `memcpy` and `memcmp` take about five
//! instructions a byte. That alone would be over the budget for a tool list.

use core::sync::atomic::{Ordering, compiler_fence};

/// Copies `from` to the front of `to`, or as much of it as fits.
#[inline(always)]
pub fn copy(to: &mut [u8], from: &[u8]) {
    let len = to.len().min(from.len());
    let (Some(to), Some(from)) = (to.get_mut(..len), from.get(..len)) else {
        return;
    };
    // The fences cost no instruction. They stop the compiler from calling `memcpy` after all.
    if let (Some(last), Some(source)) = (to.last_chunk_mut::<8>(), from.last_chunk::<8>()) {
        *last = *source;
        for (words, source) in to.as_chunks_mut::<8>().0.iter_mut().zip(from.as_chunks().0) {
            *words = *source;
            compiler_fence(Ordering::Release);
        }
    } else {
        for (byte, source) in to.iter_mut().zip(from) {
            *byte = *source;
            compiler_fence(Ordering::Release);
        }
    }
}

/// Writes `from` at `*len` in `to` and advances `*len`. Writes nothing unless all of it fits.
#[inline(never)]
pub fn append(to: &mut [u8], len: &mut usize, from: &[u8]) -> Option<()> {
    copy(to.get_mut(*len..)?.get_mut(..from.len())?, from);
    *len += from.len();
    Some(())
}

/// Moves `bytes[by..]` to the front.
pub fn shift_down(mut bytes: &mut [u8], by: usize) {
    while by != 0
        && let Some((front, rest)) = bytes.split_at_mut_checked(by)
    {
        append(front, &mut 0, rest.get(..by).unwrap_or(rest));
        bytes = rest;
    }
}

/// Whether the two are equal.
#[inline(always)]
pub fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && ends_alike(a, b)
}

/// `a` and `b` have the same length. Their ends are compared first, since names share prefixes.
#[inline(never)]
fn ends_alike(a: &[u8], b: &[u8]) -> bool {
    let Some(b) = b.get(..a.len()) else {
        return false;
    };
    let (Some(last), Some(other)) = (a.last_chunk::<4>(), b.last_chunk::<4>()) else {
        return a.iter().zip(b).all(|(x, y)| x == y);
    };
    last == other
        && a.as_chunks::<4>()
            .0
            .iter()
            .zip(b.as_chunks().0)
            .all(|(x, y)| x == y)
}

/// A hash whose upper bits are the best mixed.
#[inline(never)]
pub fn hash(bytes: &[u8]) -> u32 {
    let step = |hash: u32, word: u32| (hash.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b1);
    let (words, tail) = bytes.as_chunks();
    let hash = words
        .iter()
        .fold(0, |hash, &word| step(hash, u32::from_le_bytes(word)));
    step(
        hash,
        tail.iter()
            .fold(1, |word, &byte| word << 8 | u32::from(byte)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_agrees_with_the_standard_library_at_every_length() {
        let source: Vec<u8> = (1..=40).collect();
        for len in 0..source.len() {
            let from = &source[..len];
            let (mut to, mut end) = ([0; 42], 1);
            append(&mut to, &mut end, from).unwrap();
            assert_eq!((to[0], &to[1..end], to[end]), (0, from, 0));
            assert!(same(from, &to[1..end]));
            for at in 0..len {
                let mut other = from.to_vec();
                other[at] = 0;
                assert!(!same(from, &other));
                let mut shifted = from.to_vec();
                shift_down(&mut shifted, at);
                assert_eq!(shifted[..len - at], from[at..]);
            }
        }
    }

    #[test]
    fn what_does_not_fit_is_not_written() {
        let (mut to, mut len) = ([0; 4], 2);
        assert_eq!(append(&mut to, &mut len, b"abc"), None);
        assert_eq!((to, len), ([0; 4], 2));
    }
}
