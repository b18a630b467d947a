//! The names of partition folders: `column=value`.

use percent_encoding::percent_decode_str;

const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// Column names and values, outermost first.
pub type Partition = Vec<(String, Option<String>)>;

/// The name of the folder of one column's value.
pub fn partition_folder(column: &str, value: Option<&str>) -> String {
    format!("{}={}", escape(column), value.filter(|value| !value.is_empty()).map_or(NULL_PARTITION.into(), escape))
}

fn escape(name: &str) -> String {
    let is_special = |c: char| c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c);
    name.chars().map(|c| if is_special(c) { format!("%{:02X}", c as u8) } else { c.to_string() }).collect()
}

/// `None` unless `name` has the form `column=value`.
pub fn parse_folder(name: &str) -> Option<(String, Option<String>)> {
    let unescape = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let (column, value) = name.split_once('=')?;
    Some((unescape(column), (value != NULL_PARTITION).then(|| unescape(value))))
}
