//! Copying, comparing and hashing a word at a time.
//!
//! Firmware usually links a C library built for size, whose `memcpy` and `memcmp` take about five
//! instructions a byte. That alone would be over the budget for a tool list.

use core::sync::atomic::{Ordering, compiler_fence};

/// Copies the `N` bytes at `at`.
#[inline(always)]
fn copy_chunk<const N: usize>(to: &mut [u8], from: &[u8], at: usize) -> Option<()> {
    *to.get_mut(at..)?.first_chunk_mut::<N>()? = *from.get(at..)?.first_chunk()?;
    // The fence costs no instruction. It stops the compiler from calling `memcpy` after all.
    compiler_fence(Ordering::Release);
    Some(())
}

/// Copies `from` to the front of `to`, if it fits. Chunks overlap rather than leave a tail.
#[inline(always)]
pub fn copy(to: &mut [u8], from: &[u8]) -> Option<()> {
    let len = from.len();
    let to = to.get_mut(..len)?;
    if len >= 8 {
        copy_chunk::<8>(to, from, len - 8)?;
        for (chunk, source) in to
            .as_chunks_mut::<8>()
            .0
            .iter_mut()
            .zip(from.as_chunks::<8>().0)
        {
            copy_chunk::<8>(chunk, source, 0)?;
        }
    } else if len >= 4 {
        copy_chunk::<4>(to, from, len - 4)?;
        copy_chunk::<4>(to, from, 0)?;
    } else if len >= 1 {
        copy_chunk::<1>(to, from, len - 1)?;
        copy_chunk::<1>(to, from, len / 2)?;
        copy_chunk::<1>(to, from, 0)?;
    }
    Some(())
}

/// Copies as much of `from` as fits to the front of `to`, and gives how much that was.
#[inline(never)]
pub fn fill(to: &mut [u8], from: &[u8]) -> usize {
    let from = from.get(..to.len()).unwrap_or(from);
    copy(to, from);
    from.len()
}

/// Writes `from` at `*len` in `to` and advances `*len`. Writes nothing unless all of it fits.
#[inline(always)]
pub fn append(to: &mut [u8], len: &mut usize, from: &[u8]) -> Option<()> {
    *len += fill(to.get_mut(*len..)?.get_mut(..from.len())?, from);
    Some(())
}

/// Moves `bytes[by..]` to the front.
pub fn shift_down(mut bytes: &mut [u8], by: usize) {
    while by != 0
        && let Some((front, rest)) = bytes.split_at_mut_checked(by)
    {
        fill(front, rest);
        bytes = rest;
    }
}

/// Whether the two are equal.
#[inline(always)]
pub fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && starts_with(a, b)
}

/// Whether `bytes` begins with `prefix`.
#[inline(never)]
pub fn starts_with(bytes: &[u8], prefix: &[u8]) -> bool {
    let len = prefix.len();
    let Some(bytes) = bytes.get(..len) else {
        return false;
    };
    if len < 4 {
        return bytes.iter().zip(prefix).all(|(x, y)| x == y);
    }
    let word = |bytes: &[u8], at: usize| bytes.get(at..)?.first_chunk::<4>().copied();
    // The ends are compared first, since names share their beginnings.
    if word(bytes, len - 4) != word(prefix, len - 4) {
        return false;
    }
    let mut at = 0;
    while at < len - 4 {
        if word(bytes, at) != word(prefix, at) {
            return false;
        }
        at += 4;
    }
    true
}

/// Like the standard `split`, in one shared copy.
pub fn split(bytes: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    #[inline(never)]
    fn next<'a>(rest: &mut Option<&'a [u8]>, separator: u8) -> Option<&'a [u8]> {
        let bytes = (*rest)?;
        let len = bytes.iter().take_while(|&&byte| byte != separator).count();
        *rest = bytes.get(len + 1..);
        bytes.get(..len)
    }
    let mut rest = Some(bytes);
    core::iter::from_fn(move || next(&mut rest, separator))
}

/// For [`run`]: stops at `byte`, which is ASCII.
#[inline(always)]
pub fn equal_to(word: u32, byte: u8) -> u32 {
    (word ^ u32::from_ne_bytes([byte; 4])).wrapping_sub(0x0101_0101) & !word
}

/// How many leading bytes come before the first whose top bit `stops` sets, in a little-endian
/// word. It may set any after that one. Up to three bytes at the end are not looked at or counted.
#[inline(always)]
pub fn run(bytes: &[u8], stops: impl Fn(u32) -> u32) -> usize {
    let mut len = 0;
    for word in bytes.as_chunks().0 {
        let stops = stops(u32::from_le_bytes(*word)) & 0x8080_8080;
        if stops != 0 {
            return len + stops.trailing_zeros() as usize / 8;
        }
        len += 4;
    }
    len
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
