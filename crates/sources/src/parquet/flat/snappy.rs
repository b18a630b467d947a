//! Snappy decompression.

/// Appends exactly `size` bytes to `output`. `None` if `input` is damaged or has another size.
pub fn decompress(input: &[u8], size: usize, output: &mut Vec<u8>) -> Option<()> {
    let start = output.len();
    output.resize(start + size, 0);
    (snap::raw::Decoder::new().decompress(input, &mut output[start..]).ok()? == size).then_some(())
}
