use super::kernels::{MODULES, layouts};
use super::*;
use crate::error::{Error, Result};
use crate::testing::on_both_backends;
use glam::Vec3;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Sizes around the edges of warps and tiles.
const SIZES: [usize; 9] = [0, 1, 31, 33, 4095, 4096, 4097, 70_001, 300_000];

fn random_words(len: usize, below: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.u32(..below)).collect()
}

fn sort_is_stable_for_any_size_and_key_width(device: &Device) -> Result<()> {
    for (len, bits) in SIZES.into_iter().zip([32, 1, 5, 8, 9, 13, 32, 3, 32]) {
        let keys = random_words(len, u32::MAX >> (32 - bits));
        let mut expected: Vec<u32> = (0..len as u32).collect();
        expected.sort_by_key(|&index| keys[index as usize]);
        let on_device = device.upload(&keys)?;
        let [sorted, order] = device.sort(&on_device, None, bits)?;
        assert_eq!(order.to_vec()?, expected, "{len} keys of {bits} bits");
        let [_, carried] = device.sort(&on_device, Some(&on_device), bits)?;
        assert!(sorted.to_vec()?.is_sorted());
        assert_eq!(carried.to_vec()?, sorted.to_vec()?);
    }
    Ok(())
}

fn a_sort_can_start_by_dropping_absent_keys(device: &Device) -> Result<()> {
    for len in SIZES {
        let present = |key: u32| if key.is_multiple_of(3) { kernels::NONE } else { key };
        let keys: Vec<u32> = random_words(len, 1 << 16).into_iter().map(present).collect();
        let mut expected: Vec<u32> = (0..len as u32).filter(|&index| keys[index as usize] != kernels::NONE).collect();
        expected.sort_by_key(|&index| keys[index as usize]);
        let on_device = device.upload(&keys)?;
        let read = device.read_later(on_device.clone())?;
        let [started, order] = device.sort_present_by_digit(&on_device)?.map(|all| all.slice(0..expected.len()));
        assert_eq!(read()?, keys);
        assert_eq!(device.sort_owned(started, Some(order), kernels::SORT_DIGIT_BITS..16)?[1].to_vec()?, expected);
    }
    Ok(())
}

on_both_backends!(a_sort_can_start_by_dropping_absent_keys);

fn scan_gives_prefix_sums_and_the_total(device: &Device) -> Result<()> {
    for len in SIZES.into_iter().chain([4096 * 4096 + 5]) {
        let counts = random_words(len + 1, 100);
        let expected: Vec<u32> =
            counts.iter().scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect();
        let values = device.upload(&counts)?;
        device.scan(&values)?;
        assert!(values.to_vec()? == expected, "{len} counts");
    }
    Ok(())
}

fn scan_saturates_instead_of_wrapping(device: &Device) -> Result<()> {
    let values = device.upload(&vec![1 << 20; 10_001])?;
    assert_eq!(device.scan_total(&values)?, u32::MAX);
    assert_eq!((values.get(4095)?, values.get(4096)?), (4095 << 20, u32::MAX));
    Ok(())
}

fn compact_keeps_the_flagged_indices_in_order(device: &Device) -> Result<()> {
    for len in SIZES {
        let flags: Vec<u8> = random_words(len, 3).iter().map(|&word| u8::from(word == 0)).collect();
        let expected: Vec<u32> = (0..len as u32).filter(|&index| flags[index as usize] == 1).collect();
        assert_eq!(device.compact(&device.upload(&flags)?)?.to_vec()?, expected);
    }
    Ok(())
}

fn reductions_match_plain_loops(device: &Device) -> Result<()> {
    for len in SIZES.into_iter().skip(1) {
        let points: Vec<Vec3> =
            random_words(3 * len, 1000).chunks(3).map(|w| glam::UVec3::from_slice(w).as_vec3() - 300.0).collect();
        let [low, high] = device.bounds(&device.upload(&points)?)?;
        assert_eq!(Some(low), points.iter().copied().reduce(Vec3::min));
        assert_eq!(Some(high), points.iter().copied().reduce(Vec3::max));
        let rows: Vec<f64> = points.iter().flat_map(|point| point.as_dvec3().to_array()).collect();
        let expected: glam::DVec3 = points.iter().map(|point| point.as_dvec3()).sum();
        assert_eq!(device.sum::<3>(&device.upload(&rows)?)?, expected.to_array());
    }
    Ok(())
}

fn a_cancelled_job_launches_nothing_more(device: &Device) -> Result<()> {
    let progress = Arc::new(Progress::default());
    let job = device.reporting_to(progress.clone());
    assert_eq!(job.count_up(3)?.to_vec()?, [0, 1, 2]);
    progress.cancel();
    assert_eq!(job.count_up(3).err(), Some(Error::Cancelled));
    Ok(())
}

fn running_out_of_memory_is_an_error_and_the_device_lives_on(device: &Device) -> Result<()> {
    assert_eq!(device.buffer::<f64>(1usize << 50).err(), Some(Error::out_of_memory(device.is_cuda(), 8 << 50)));
    assert_eq!(device.count_up(2)?.to_vec()?, [0, 1]);
    assert!(device.peak_bytes() < 1 << 20);
    Ok(())
}

fn a_long_run_of_stages_keeps_all_its_time(device: &Device) -> Result<()> {
    let started = std::time::Instant::now();
    for name in ["first", "second"].into_iter().cycle().take(100) {
        device.stage(name)?;
        device.synchronize()?;
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let timings = device.take_timings()?;
    assert!(timings.0.len() == 2 && timings.get("first") > 45.0 && timings.get("second") > 45.0, "{timings:?}");
    assert!(timings.get("first") + timings.get("second") < 1010.0 * started.elapsed().as_secs_f64());
    Ok(())
}

fn stages_are_timed_by_name(device: &Device) -> Result<()> {
    for name in ["first", "second", "first"] {
        device.stage(name)?;
        device.count_up(1000)?;
    }
    let names: Vec<_> = device.take_timings()?.0.iter().map(|(name, _)| *name).collect();
    assert_eq!(names, ["first", "second"]);
    assert!(device.take_timings()?.0.is_empty());
    Ok(())
}

on_both_backends!(
    sort_is_stable_for_any_size_and_key_width,
    scan_gives_prefix_sums_and_the_total,
    scan_saturates_instead_of_wrapping,
    compact_keeps_the_flagged_indices_in_order,
    reductions_match_plain_loops,
    a_cancelled_job_launches_nothing_more,
    running_out_of_memory_is_an_error_and_the_device_lives_on,
    a_long_run_of_stages_keeps_all_its_time,
    stages_are_timed_by_name,
);

#[test]
fn rust_and_the_host_compiler_agree_on_every_layout() {
    for (name, rust, cpp) in layouts() {
        assert_eq!(rust, cpp, "size, alignment and offsets of {name}");
    }
}

#[test]
fn rust_and_nvcc_agree_on_every_kernels_arguments() {
    let ptx: String = MODULES.iter().map(|(_, text)| *text).collect();
    let kernels = layouts().into_iter().filter(|(name, ..)| name.starts_with(char::is_lowercase));
    for (name, layout, _) in kernels {
        let parameter = format!(".param .align {} .b8 {name}_param_0[{}]", layout[1], layout[0]);
        assert!(ptx.contains(&parameter), "no `{parameter}`");
    }
}

/// A source's text, then that of each header it includes, in the order of `scripts/build-ptx`.
fn with_includes(path: &Path, seen: &mut Vec<PathBuf>) -> String {
    let text = std::fs::read_to_string(path).unwrap();
    let mut all = text.clone();
    for header in text.lines().filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix('"')) {
        let header = path.with_file_name(header).canonicalize().unwrap();
        if !seen.contains(&header) {
            seen.push(header.clone());
            all += &with_includes(&header, seen);
        }
    }
    all
}

#[test]
fn the_ptx_was_made_from_todays_sources() {
    for (module, ptx) in MODULES {
        let source = crate::testing::repository().join(format!("kernels/{}.cu", module.replacen('_', "/", 1)));
        let mut hash = flate2::Crc::new();
        hash.update(with_includes(&source, &mut Vec::new()).as_bytes());
        let expected = format!("// sources {}", hash.sum());
        assert_eq!(ptx.lines().next(), Some(expected.as_str()), "run scripts/build-ptx: {module} is stale");
        assert_eq!(ptx.lines().nth(1), Some(".version 8.0"), "{module} shuts older drivers out; use nvcc 12.0");
    }
}

#[test]
fn a_summary_has_the_median_and_the_tail() {
    let hundreds = Summary::of((1..=200).rev().map(f64::from).collect());
    assert_eq!(hundreds, Summary { median_ms: 100.5, p99_ms: 198.0, longest_ms: 200.0 });
    assert_eq!((Summary::of(vec![3.0]).p99_ms, Summary::of(Vec::new())), (3.0, Summary::default()));
}

#[test]
fn a_container_limits_the_memory_that_is_available() {
    assert_eq!(host_memory::within_container(900, None), 900);
    assert_eq!(host_memory::within_container(900, Some([400, 100])), 300);
    assert_eq!(host_memory::within_container(200, Some([400, 100])), 200);
}

#[test]
fn more_than_the_machine_has_is_an_error_value() {
    let error = zeroed_vec::<u8>(1 << 46).unwrap_err();
    assert!(error.to_string().contains("not enough memory"), "{error}");
    assert!(reserve(&mut vec![0u64], 1 << 46).is_err());
}

#[test]
fn a_device_has_its_own_threads_whatever_the_global_pool() {
    rayon::join(|| (), || ());
    let device = Device::cpu().with_threads(Some(3));
    assert_eq!(device.threads().run(|| Ok(rayon::current_num_threads())), Ok(3));
}

#[test]
fn threads_have_ended_once_their_device_is_gone() {
    thread_local! { static HELD: std::cell::Cell<Option<Arc<()>>> = const { std::cell::Cell::new(None) }; }
    let token = Arc::new(());
    let device = Device::cpu();
    device.threads().run(|| Ok(HELD.replace(Some(token.clone())))).unwrap();
    drop(device);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn both_host_builds_of_a_kernel_are_linked() {
    let indices = Device::cpu().filled::<u32>(100, 0).unwrap();
    let arguments = kernel_struct!(count_up { indices });
    // SAFETY: the buffer holds the range, and the baseline build runs on any processor.
    unsafe { (kernels::count_up::INFO.host)(std::ptr::from_ref(&arguments).cast(), 0, 100) };
    assert!(indices.to_vec().unwrap().into_iter().eq(0..100));
    let same = std::ptr::fn_addr_eq(kernels::count_up::INFO.host, kernels::count_up::INFO.host_avx2);
    assert_eq!(same, !cfg!(target_arch = "x86_64"));
}

fn a_launch_in_many_ranges_reaches_every_index_once(device: &Device) -> Result<()> {
    let count = 1_000_003;
    let indices = device.filled::<u32>(count, 0xFF)?;
    device.launch_in_ranges(count, &kernel_struct!(count_up { indices }), 256)?;
    assert!(indices.to_vec()?.into_iter().eq(0..count));

    let tiles = count.div_ceil(kernels::SCAN_TILE);
    let totals = device.filled::<u32>(tiles, 0)?;
    device.launch_in_ranges(
        tiles,
        &kernel_struct!(scan_totals { values: device.upload(&vec![1u32; count as usize])?, count, totals }),
        1,
    )?;
    assert_eq!(totals.to_vec()?.iter().sum::<u32>(), count);
    Ok(())
}

on_both_backends!(a_launch_in_many_ranges_reaches_every_index_once,);
