//! Numbers as people read them.

/// About four digits, without trailing zeros.
pub fn number(value: f64) -> String {
    if value == 0.0 {
        return "0".into();
    }
    if !(1e-5..1e10).contains(&value.abs()) {
        return format!("{value:.2e}");
    }
    let digits = if value.abs() < 0.1 { 2.0 } else { 3.0 };
    let decimals = (digits - value.abs().log10().floor()).max(0.0) as usize;
    let text = format!("{value:.decimals$}");
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

/// With this many decimals, and no sign on a zero.
pub fn fixed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    if text.bytes().all(|byte| b"-0.".contains(&byte)) { text.replace('-', "") } else { text }
}

/// With its unit, if there is one. Metres and seconds get the prefix that suits the value.
pub fn quantity(value: f64, unit: &str) -> String {
    let (factor, prefix) = match value.abs() {
        size if !["m", "s"].contains(&unit) || size == 0.0 || size >= 0.1 => (1.0, ""),
        size if size >= 1e-4 => (1e3, "m"),
        _ => (1e6, "µ"),
    };
    format!("{} {prefix}{unit}", number(value * factor)).trim_end().into()
}

/// A time that work took, or will take.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.1} ms", 1e3 * seconds),
        0.01..1.0 => format!("{:.0} ms", 1e3 * seconds),
        1.0..60.0 => format!("{seconds:.1} s"),
        _ => format!("{} min {} s", seconds as u64 / 60, seconds as u64 % 60),
    }
}

/// With commas between the thousands.
pub fn count(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", self::count(count / 1000), count % 1000) }
}

/// In a few characters, such as 1.2 M.
pub fn short_count(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..999_500 => format!("{:.0} k", count as f64 / 1e3),
        _ => format!("{:.1} M", count as f64 / 1e6),
    }
}

/// The largest of 1, 2 and 5 times a power of ten that is at most `most`.
pub fn round_below(most: f64) -> f64 {
    let power = 10f64.powf(most.log10().floor());
    [5.0, 2.0].into_iter().map(|digit| digit * power).find(|&round| round <= most).unwrap_or(power)
}

/// A few round values within a range, each with its text.
pub fn ticks([low, high]: [f64; 2], is_logarithmic: bool) -> Vec<(f64, String)> {
    let [low, high] = [low.min(high), low.max(high)];
    if !(high - low).is_normal() {
        return vec![(low, number(low))];
    }
    let mut ticks = Vec::new();
    if is_logarithmic && high >= 100.0 * low {
        // A little slack keeps the ends that are round already.
        let powers = (low.log10() - 1e-6).ceil() as i32..=(high.log10() + 1e-6).floor() as i32;
        let every = powers.clone().count().div_ceil(7);
        for power in powers.step_by(every) {
            let value = 10f64.powi(power);
            ticks.push((value, number(value)));
        }
        return ticks;
    }
    let step = round_below((high - low) / 2.999);
    let decimals = (-step.log10()).ceil().max(0.0) as usize;
    for multiple in (low / step - 1e-6).ceil() as i64..=(high / step + 1e-6).floor() as i64 {
        let value = multiple as f64 * step;
        let is_plain = decimals <= 6 && step < 1e7;
        ticks.push((value, if is_plain { fixed(value, decimals) } else { number(value) }));
    }
    ticks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_people_write_them() {
        assert_eq!(
            [number(-0.0), number(6.69e-4), number(1234.56), fixed(-0.001, 2)],
            ["0", "0.000669", "1235", "0.00"]
        );
        assert_eq!([quantity(6.7e-4, "m"), quantity(3.0, "ft"), quantity(0.5, "")], ["0.67 mm", "3 ft", "0.5"]);
        assert_eq!([duration(10.871), duration(0.042), duration(75.0)], ["10.9 s", "42 ms", "1 min 15 s"]);
    }

    #[test]
    fn ticks_are_few_round_and_within_their_range() {
        let texts = |range, log| ticks(range, log).into_iter().map(|(_, text)| text).collect::<Vec<_>>();
        assert_eq!(texts([0.1739, 0.3002], false), ["0.18", "0.20", "0.22", "0.24", "0.26", "0.28", "0.30"]);
        assert_eq!(texts([1.0, 1000.0], true), ["1", "10", "100", "1000"]);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let span = 10f64.powf(20.0 * random.f64() - 10.0);
            let low = span * (100.0 * random.f64() - 50.0);
            let found = ticks([low, low + span], false);
            assert!((2..=8).contains(&found.len()), "{found:?}");
            assert!(found.iter().all(|(value, _)| (-1e-5..=1.00001).contains(&((value - low) / span))));
        }
    }
}
