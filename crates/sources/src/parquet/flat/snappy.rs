//! Snappy decompression, which is most of the time that a scan of Snappy files takes.
//!
//! Parquet pages compress to very many very short elements. So each is moved as a fixed 16 bytes, with no branch on
//! its kind, and the literal and copy that one 64-bit value usually becomes are merged into a single word.

use std::hint::select_unpredictable;

use super::header::varint;

/// The longest element that is moved without a loop. The fast path stops when less than `MARGIN` is left.
const SHORT: usize = 32;
const MARGIN: usize = SHORT + 8;

/// What a tag byte says. A copy's distance is the two bytes after it, masked, with `high_distance` added.
#[derive(Clone, Copy)]
struct Element {
    length: u16,
    mask: u16,
    high_distance: u16,
    /// A smaller distance rules out the fast path: the copy overlaps itself, or the element is long.
    least_distance: u16,
}

const ELEMENTS: [Element; 256] = {
    let mut table = [Element { length: 0, mask: 0, high_distance: 0, least_distance: u16::MAX }; 256];
    let mut tag = 0;
    while tag < 256 {
        let (length, near_length) = (tag / 4 + 1, tag / 4 % 8 + 4);
        table[tag as usize] = match tag % 4 {
            1 => {
                Element { length: near_length, mask: 0xFF, high_distance: tag / 32 * 256, least_distance: near_length }
            }
            _ if length as usize > SHORT => table[tag as usize],
            0 => Element { length, mask: 0, high_distance: 0, least_distance: 0 },
            2 => Element { length, mask: 0xFFFF, high_distance: 0, least_distance: length },
            _ => table[tag as usize],
        };
        tag += 1;
    }
    table
};

impl Element {
    /// `bytes` start with the tag.
    #[inline]
    fn of(bytes: u64) -> (&'static Self, usize) {
        let element = &ELEMENTS[usize::from(bytes as u8)];
        (element, usize::from((bytes >> 8) as u16 & element.mask | element.high_distance))
    }
}

/// Fills `output` exactly, or gives `None`. `has_words` says that the data is mostly 64-bit values.
pub fn decompress(mut input: &[u8], output: &mut [u8], has_words: bool) -> Option<()> {
    if varint(&mut input)? != output.len() as u64 {
        return None;
    }
    let mut at = (0, 0);
    while at.0 < input.len() {
        at = if has_words {
            short_elements::<true>(input, output, at)
        } else {
            short_elements::<false>(input, output, at)
        };
        at = any_element(input, output, at)?;
    }
    (at.1 == output.len()).then_some(())
}

/// Decodes until it meets an element that needs care, or comes near an end. Returns the positions that it reached.
fn short_elements<const HAS_WORDS: bool>(input: &[u8], output: &mut [u8], at: (usize, usize)) -> (usize, usize) {
    let (mut read, mut written) = at;
    let (last_read, last_written) = (input.len().saturating_sub(MARGIN), output.len().saturating_sub(MARGIN));
    while read < last_read && written < last_written {
        // SAFETY: both positions have `MARGIN` bytes after them, and no access reaches further than `SHORT + 1`. A
        // copy's source is inside `output`, because its distance is checked to be at most `written`.
        unsafe {
            let (from, to) = (input.as_ptr().add(read), output.as_mut_ptr().add(written));
            let word = u64::from_le_bytes(from.cast::<[u8; 8]>().read());
            let tag = usize::from(from.read());
            let literal_length = tag / 4 + 1;
            // A literal of one to four bytes, and then a copy of the rest of the word.
            if HAS_WORDS && tag & !12 == 0 {
                let next = word >> (2 * tag + 16);
                let (copy, distance) = Element::of(next);
                if usize::from(copy.length) + literal_length == 8 && distance >= 8 && distance <= written {
                    let (earlier, copied) =
                        (u64::from_le_bytes(to.sub(distance).cast::<[u8; 8]>().read()), u64::MAX << (2 * tag + 8));
                    to.cast::<[u8; 8]>().write((word >> 8 & !copied | earlier & copied).to_le_bytes());
                    (read, written) = (read + literal_length + 2 + (next % 4) as usize, written + 8);
                    continue;
                }
            }
            let (element, distance) = Element::of(word);
            if distance < usize::from(element.least_distance) || distance > written {
                break;
            }
            let source = select_unpredictable(tag % 4 == 0, from.add(1), to.sub(distance).cast_const());
            to.cast::<[u8; 16]>().write(source.cast::<[u8; 16]>().read());
            if element.length > 16 {
                to.add(16).cast::<[u8; 16]>().write(source.add(16).cast::<[u8; 16]>().read());
            }
            read += select_unpredictable(tag % 4 == 0, tag / 4 + 2, tag % 4 + 1);
            written += usize::from(element.length);
        }
    }
    (read, written)
}

fn any_element(input: &[u8], output: &mut [u8], (read, written): (usize, usize)) -> Option<(usize, usize)> {
    let tag = usize::from(*input.get(read)?);
    let number = |bytes: usize| {
        Some(input.get(read + 1..read + 1 + bytes)?.iter().rfold(0, |sum, byte| sum << 8 | usize::from(*byte)))
    };
    let (length, distance, size) = match tag % 4 {
        0 => {
            let extra = (tag / 4).saturating_sub(59);
            let (start, length) = (read + 1 + extra, 1 + if extra == 0 { tag / 4 } else { number(extra)? });
            output.get_mut(written..written + length)?.copy_from_slice(input.get(start..start + length)?);
            return Some((start + length, written + length));
        }
        1 => (tag / 4 % 8 + 4, tag / 32 * 256 + number(1)?, 2),
        2 => (tag / 4 + 1, number(2)?, 3),
        _ => (tag / 4 + 1, number(4)?, 5),
    };
    let span = output.get_mut(written.checked_sub(distance).filter(|_| distance > 0)?..written + length)?;
    // A copy that overlaps itself repeats its source, and what has been repeated can be the source of the rest.
    let mut filled = distance;
    while filled < span.len() {
        let step = filled.min(span.len() - filled);
        span.copy_within(..step, filled);
        filled += step;
    }
    Some((read + size, written + length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_snap_crate_on_whole_and_damaged_input() {
        let mut random = fastrand::Rng::with_seed(7);
        for round in 0..600 {
            let (count, most) = (random.usize(..400), 1u64 << random.u32(..40));
            let plain: Vec<u8> = match round % 3 {
                0 => (0..count).flat_map(|_| random.u64(..most).to_le_bytes()).collect(),
                1 => (0..count).flat_map(|_| vec![random.u8(..4); random.usize(..90)]).collect(),
                _ => (0..count)
                    .flat_map(|_| b"carefully final deposits sleep among the furiously"[random.usize(..50)..].to_vec())
                    .collect(),
            };
            let mut stored = snap::raw::Encoder::new().compress_vec(&plain).unwrap();
            if round % 2 == 0 {
                let at = random.usize(..stored.len());
                stored[at] = random.u8(..);
            }
            let mut expected = vec![0; plain.len()];
            let is_whole =
                snap::raw::Decoder::new().decompress(&stored, &mut expected).is_ok_and(|size| size == plain.len());
            for has_words in [false, true] {
                let mut output = vec![0; plain.len()];
                assert_eq!(
                    decompress(&stored, &mut output, has_words).map(|()| &output),
                    is_whole.then_some(&expected)
                );
            }
        }
    }
}
