//! Videos: numbered PNGs in a folder, or an MP4 that ffmpeg encodes. Either appears only once it is finished.

use super::files::{self, PendingFile, PendingFolder};
use super::png::{self, Image};
use glam::UVec2;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use tetrascope_core::error::{InFile, Result, ensure};

/// The largest side that libx264 takes.
const MAX_MP4_SIDE: u32 = 16_384;
/// A name that ends so is not meant for a folder.
const OTHER_FORMATS: &str = "mov mkv webm avi m4v mpg mpeg wmv ogv flv gif apng webp png jpg jpeg tif tiff exr";

/// Without `-xerror`, ffmpeg 5.1 ends with status 0 when it cannot write the end of the file.
const INPUT_OPTIONS: &str = "-v error -xerror -y -f rawvideo -pix_fmt rgba";
const FILTERS: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,\
    setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1";
/// The pixels are sRGB: the primaries of BT.709, and a transfer function of their own.
const OUTPUT_OPTIONS: &str = "-c:v libx264 -crf 17 -pix_fmt yuv420p -movflags +faststart -f mp4 \
    -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";

pub struct VideoWriter {
    path: PathBuf,
    target: Target,
}

enum Target {
    Mp4(Encoder),
    Frames { folder: PendingFolder, digits: usize, written: usize },
}

struct Encoder {
    ffmpeg: Child,
    messages: std::fs::File,
    video: Option<PendingFile>,
}

fn ffmpeg() -> Command {
    #[cfg_attr(not(windows), expect(unused_mut))]
    let mut command = Command::new("ffmpeg");
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    command
}

/// Fails unless ffmpeg is there. One that cannot encode H.264 says so itself, at the first frame.
pub fn check_encoder() -> Result<()> {
    let answer = ffmpeg().arg("-version").stdin(Stdio::null()).output();
    ensure!(answer.is_ok(), "an MP4 needs ffmpeg, which is not installed; a folder of PNGs does not");
    Ok(())
}

/// The frames that an earlier video left in a folder.
pub fn frames_in(folder: &Path) -> Vec<PathBuf> {
    let is_frame = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let number = name.strip_prefix("frame_").and_then(|rest| rest.strip_suffix(".png"));
        number.is_some_and(|digits| digits.len() >= 4 && digits.bytes().all(|byte| byte.is_ascii_digit()))
    };
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_frame).collect()
}

impl Encoder {
    fn start(path: &Path, size: UVec2, rate: u32) -> Result<Self> {
        ensure!(size.max_element() <= MAX_MP4_SIDE, "an MP4 is at most {MAX_MP4_SIDE} pixels a side");
        check_encoder()?;
        let video = PendingFile::create(path)?;
        let messages = tempfile::tempfile()?;
        let mut command = ffmpeg();
        command.args(INPUT_OPTIONS.split(' '));
        command.args(["-s", &format!("{}x{}", size.x, size.y), "-r", &rate.to_string(), "-i", "-", "-vf", FILTERS]);
        // An absolute path is neither an option nor a protocol to ffmpeg, whatever is in it.
        command.args(OUTPUT_OPTIONS.split(' ')).arg(std::path::absolute(video.path())?);
        let ffmpeg = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(messages.try_clone()?).spawn()?;
        Ok(Self { ffmpeg, messages, video: Some(video) })
    }

    fn push(&mut self, image: &Image) -> Result<()> {
        let Some(pipe) = &mut self.ffmpeg.stdin else { return Ok(()) };
        if let Err(broken) = pipe.write_all(&image.rgba) {
            self.wait()?;
            return Err(broken.into());
        }
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        let status = self.ffmpeg.wait()?;
        let mut said = Vec::new();
        self.messages.rewind()?;
        self.messages.read_to_end(&mut said)?;
        let said = String::from_utf8_lossy(&said);
        ensure!(status.success(), "ffmpeg failed: {}", said.lines().next().unwrap_or("it was stopped"));
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.wait()?;
        self.video.take().map_or(Ok(()), PendingFile::commit)
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        let _ = self.ffmpeg.kill().and_then(|()| self.ffmpeg.wait());
    }
}

impl Target {
    fn start(path: &Path, size: UVec2, frames: usize, rate: u32) -> Result<Self> {
        let extension = files::extension(path);
        if extension == "mp4" {
            return Encoder::start(path, size, rate).map(Self::Mp4);
        }
        let names_format = OTHER_FORMATS.split(' ').any(|other| other == extension);
        ensure!(path.is_dir() || !names_format, "a video is saved as .mp4, or as PNG frames in a folder");
        Ok(Self::Frames { folder: PendingFolder::create(path)?, digits: frames.to_string().len().max(4), written: 0 })
    }
}

impl VideoWriter {
    /// Fails now if the video could not be saved. `rate` is in frames a second.
    pub fn start(path: &Path, size: UVec2, frames: usize, rate: u32) -> Result<Self> {
        Ok(Self { path: path.into(), target: Target::start(path, size, frames, rate).in_file(path)? })
    }

    pub fn is_mp4(&self) -> bool {
        matches!(self.target, Target::Mp4(_))
    }

    pub fn push(&mut self, image: &Image) -> Result<()> {
        match &mut self.target {
            Target::Mp4(encoder) => encoder.push(image).in_file(&self.path),
            Target::Frames { folder, digits, written } => {
                let name = format!("frame_{written:0digits$}.png", digits = *digits);
                *written += 1;
                png::write(&folder.path().join(name), image)
            }
        }
    }

    /// Replaces the older video, with all its frames.
    pub fn finish(self) -> Result<()> {
        match self.target {
            Target::Mp4(encoder) => encoder.finish(),
            Target::Frames { folder, .. } => folder.commit(&frames_in(&self.path)),
        }
        .in_file(&self.path)
    }
}
