//! ORC's first run-length encoding, for bytes and for integers.

const SHORTEST_RUN: usize = 3;
const LONGEST_RUN: usize = 130;
const MOST_LITERALS: usize = 128;

pub fn push_varint(out: &mut Vec<u8>, mut value: u128) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub fn push_signed(out: &mut Vec<u8>, value: i128) {
    push_varint(out, (value << 1 ^ value >> 127) as u128);
}

pub fn encode_bytes(values: &[u8]) -> Vec<u8> {
    encode(values, |a, b| (a == b).then_some(()), |out, ()| _ = out, |out, value| out.push(value))
}

pub fn encode_bits(bits: &[bool]) -> Vec<u8> {
    let byte = |bits: &[bool]| bits.iter().enumerate().fold(0, |byte, (at, bit)| byte | u8::from(*bit) << (7 - at));
    encode_bytes(&bits.chunks(8).map(byte).collect::<Vec<_>>())
}

pub fn encode_integers(values: &[i64], is_signed: bool) -> Vec<u8> {
    let step = |a: i64, b: i64| i8::try_from(b.checked_sub(a)?).ok();
    let push = |out: &mut Vec<u8>, value: i64| {
        if is_signed { push_signed(out, value.into()) } else { push_varint(out, value as u128) }
    };
    encode(values, step, |out, step| out.push(step as u8), push)
}

/// A run is values with one `step` between neighbours. The others are listed.
fn encode<T: Copy, S: Copy + PartialEq>(
    values: &[T],
    step: impl Fn(T, T) -> Option<S>,
    push_step: impl Fn(&mut Vec<u8>, S),
    push: impl Fn(&mut Vec<u8>, T),
) -> Vec<u8> {
    let run_at = |at: usize| {
        let first = step(values[at], *values.get(at + 1)?)?;
        let steps =
            values[at..].windows(2).take(LONGEST_RUN - 1).take_while(|pair| step(pair[0], pair[1]) == Some(first));
        Some((steps.count() + 1, first)).filter(|(length, _)| *length >= SHORTEST_RUN)
    };
    let (mut out, mut at) = (Vec::new(), 0);
    while at < values.len() {
        if let Some((length, step)) = run_at(at) {
            out.push((length - SHORTEST_RUN) as u8);
            push_step(&mut out, step);
            push(&mut out, values[at]);
            at += length;
        } else {
            let count = (at..values.len()).take(MOST_LITERALS).take_while(|next| run_at(*next).is_none()).count();
            out.push((count as u8).wrapping_neg());
            values[at..at + count].iter().for_each(|value| push(&mut out, *value));
            at += count;
        }
    }
    out
}
