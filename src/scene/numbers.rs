//! Numbers as people read them.

/// About four digits, without trailing zeros.
pub fn number(value: f64) -> String {
    if value != 0.0 && !(1e-3..1e7).contains(&value.abs()) {
        return format!("{value:.2e}");
    }
    let text = format!("{value:.*}", (3.0 - value.abs().log10().floor()).clamp(0.0, 4.0) as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

/// With commas between the thousands.
pub fn count(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", self::count(count / 1000), count % 1000) }
}
