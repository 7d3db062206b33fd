//! Base64 that encodes a group at a time and decodes in place.

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// The four characters for the first three bytes of `data`, padded if it has fewer.
#[inline(always)]
pub fn encode_group(data: &[u8]) -> [u8; 4] {
    let byte = |index: usize| usize::from(data.get(index).copied().unwrap_or(0));
    let bits = byte(0) << 16 | byte(1) << 8 | byte(2);
    let digit = |index: usize| match ALPHABET.get(bits >> (18 - 6 * index) & 63) {
        Some(&digit) if index <= data.len() => digit,
        _ => b'=',
    };
    [digit(0), digit(1), digit(2), digit(3)]
}

/// Decodes either alphabet, with or without padding.
pub fn decode_in_place(text: &mut [u8]) -> Option<&mut [u8]> {
    let padding = match text {
        _ if !text.len().is_multiple_of(4) => 0,
        [.., b'=', b'='] => 2,
        [.., b'='] => 1,
        _ => 0,
    };
    let (mut bits, mut count, mut len) = (0u32, 0, 0);
    for index in 0..text.len() - padding {
        let value = match *text.get(index)? {
            digit @ b'A'..=b'Z' => digit - b'A',
            digit @ b'a'..=b'z' => digit - b'a' + 26,
            digit @ b'0'..=b'9' => digit - b'0' + 52,
            b'+' | b'-' => 62,
            b'/' | b'_' => 63,
            _ => return None,
        };
        bits = bits << 6 | u32::from(value);
        count += 6;
        if count >= 8 {
            count -= 8;
            *text.get_mut(len)? = (bits >> count) as u8;
            len += 1;
        }
    }
    // Bits left over mean that this was cut short, or was never base64.
    text.get_mut(..len)
        .filter(|_| count < 6 && bits & ((1 << count) - 1) == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(text: &str) -> Option<Vec<u8>> {
        decode_in_place(&mut text.as_bytes().to_vec()).map(|data| data.to_vec())
    }

    #[test]
    fn each_length_of_last_group_goes_both_ways() {
        for (data, text) in [
            ("", ""),
            ("m", "bQ=="),
            ("mo", "bW8="),
            ("motor?", "bW90b3I/"),
        ] {
            let encoded: Vec<u8> = data.as_bytes().chunks(3).flat_map(encode_group).collect();
            assert_eq!(encoded, text.as_bytes());
            assert_eq!(decode(text).unwrap(), data.as_bytes());
            assert_eq!(decode(text.trim_end_matches('=')).unwrap(), data.as_bytes());
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["b", "bQ=", "b===", "bQ==bQ==", "bR==", "b Q="] {
            assert_eq!(decode(text), None, "{text}");
        }
    }
}
