//! Copying, comparing and hashing a word at a time.
//!
//! Firmware usually links a C library built for size, whose `memcpy` and `memcmp` take about five
//! instructions a byte. That alone would be over the budget for a tool list.

use core::sync::atomic::{Ordering, compiler_fence};

/// Copies the `N` bytes at `at`.
#[inline(always)]
fn copy_chunk<const N: usize>(to: &mut [u8], from: &[u8], at: usize) -> Option<()> {
    *to.get_mut(at..)?.first_chunk_mut::<N>()? = *from.get(at..)?.first_chunk()?;
    // The fence costs no instruction. It stops the compiler from calling `memcpy` after all, unless
    // `to` came as an argument, which no other thread can see. So callers take it by reference.
    compiler_fence(Ordering::Release);
    Some(())
}

/// Copies `from` to the front of `to`, if it fits. Words overlap rather than leave a tail.
#[inline(always)]
pub fn copy(to: &mut [u8], from: &[u8]) -> Option<()> {
    let len = from.len();
    let to = to.get_mut(..len)?;
    if len >= 4 {
        copy_chunk::<4>(to, from, len - 4)?;
        let words = to.as_chunks_mut::<4>().0.iter_mut();
        for (word, source) in words.zip(from.as_chunks::<4>().0) {
            copy_chunk::<4>(word, source, 0)?;
        }
    } else if len >= 1 {
        copy_chunk::<1>(to, from, len - 1)?;
        copy_chunk::<1>(to, from, len / 2)?;
        copy_chunk::<1>(to, from, 0)?;
    }
    Some(())
}

/// Copies as much of `from` as fits to the front of `room`, which then begins after that. Gives how
/// much it was.
#[inline(never)]
pub fn fill(room: &mut &mut [u8], from: &[u8]) -> usize {
    let from = from.get(..room.len()).unwrap_or(from);
    if let Some(to) = room.split_off_mut(..from.len()) {
        copy(to, from);
    }
    from.len()
}

/// The same, but copies nothing unless all of it fits.
#[inline(always)]
pub fn append(room: &mut &mut [u8], from: &[u8]) -> Option<usize> {
    (from.len() <= room.len()).then(|| fill(room, from))
}

/// Zeroes all of `bytes`.
#[inline(never)]
pub fn clear(bytes: &mut &mut [u8]) {
    let (words, tail) = bytes.as_chunks_mut();
    for word in words {
        copy_chunk::<4>(word as &mut [u8; 4], &[0; 4], 0);
    }
    copy(tail, &[0; 3][..tail.len() % 4]);
}

/// Moves `bytes[by..]` to the front.
#[inline(never)]
pub fn shift_down(mut bytes: &mut [u8], by: usize) {
    while by != 0
        && let Some((mut front, rest)) = bytes.split_at_mut_checked(by)
    {
        fill(&mut front, rest);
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
    if prefix.len() >= 4 {
        return starts_with_words(bytes, prefix).is_some();
    }
    let byte = |bytes: &[u8], at: usize| bytes.get(at).copied();
    (0..prefix.len()).all(|at| byte(bytes, at) == byte(prefix, at))
}

/// The same, for a prefix of at least four bytes.
#[inline(always)]
pub fn starts_with_words(bytes: &[u8], prefix: &[u8]) -> Option<()> {
    let last = prefix.len().checked_sub(4)?;
    let bytes = bytes.get(..prefix.len())?;
    let word = |bytes: &[u8]| {
        bytes
            .get(last..)?
            .first_chunk()
            .copied()
            .map(u32::from_ne_bytes)
    };
    let words = bytes.as_chunks().0.iter().zip(prefix.as_chunks().0);
    let differences = words.map(|(x, y)| u32::from_ne_bytes(*x) ^ u32::from_ne_bytes(*y));
    (differences.fold(word(bytes)? ^ word(prefix)?, |all, one| all | one) == 0).then_some(())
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

/// The offset of the first byte from `at` on whose top bit `stops` sets, in a little-endian word.
/// It may set any after that one. It stops up to three bytes short of the end.
#[inline(always)]
pub fn run(bytes: &[u8], mut at: usize, stops: impl Fn(u32) -> u32) -> usize {
    let Some(rest) = bytes.get(at..) else {
        return at;
    };
    let mut index = 0;
    while let Some(word) = rest.as_chunks().0.get(index) {
        let stops = stops(u32::from_le_bytes(*word)) & 0x8080_8080;
        if stops != 0 {
            return at + stops.trailing_zeros() as usize / 8;
        }
        (index, at) = (index + 1, at + 4);
    }
    at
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
            let mut to = [0; 42];
            let end = 1 + append(&mut &mut to[1..], from).unwrap();
            assert_eq!((to[0], &to[1..end], to[end]), (0, from, 0));
            assert!(same(from, &to[1..end]));
            to[end] = 1;
            clear(&mut &mut to[1..end]);
            assert_eq!(to.iter().sum::<u8>(), 1);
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
        let mut to = [0; 2];
        assert_eq!(append(&mut &mut to[..], b"abc"), None);
        assert_eq!(to, [0; 2]);
    }
}
