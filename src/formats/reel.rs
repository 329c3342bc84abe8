//! Films: numbered PNGs in a folder, or an MP4 that ffmpeg encodes.

use super::files::{self, Temporary};
use super::png::{self, Picture};
use crate::error::{InFile, Result, ensure, failure};
use glam::UVec2;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// The largest side that libx264 takes.
const MAX_MP4_SIDE: u32 = 16_384;

pub struct Reel {
    path: PathBuf,
    digits: usize,
    written: usize,
    encoder: Option<Encoder>,
}

struct Encoder {
    ffmpeg: Child,
    messages: std::fs::File,
    film: Option<Temporary>,
}

/// Fails unless ffmpeg is there, and can encode H.264.
pub fn check_encoder() -> Result<()> {
    let listed = Command::new("ffmpeg").args(["-hide_banner", "-encoders"]).stdin(Stdio::null()).output();
    let listed =
        listed.map_err(|_| failure!("an MP4 needs ffmpeg, which is not installed; a folder of PNGs does not"))?;
    ensure!(String::from_utf8_lossy(&listed.stdout).contains("libx264"), "this ffmpeg has no libx264 to encode H.264");
    Ok(())
}

impl Encoder {
    fn start(path: &Path, size: UVec2, rate: u32) -> Result<Self> {
        ensure!(size.max_element() <= MAX_MP4_SIDE, "an MP4 is at most {MAX_MP4_SIDE} pixels a side");
        check_encoder()?;
        let (film, messages) = (files::temporary_beside(path)?, tempfile::tempfile()?);
        let input = format!("-v error -y -f rawvideo -pix_fmt rgba -s {}x{} -r {rate} -i -", size.x, size.y);
        let filters = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709";
        let output = "-c:v libx264 -crf 17 -pix_fmt yuv420p -colorspace bt709 -movflags +faststart -f mp4";
        // An absolute path is neither an option nor a protocol to ffmpeg, whatever is in it.
        let mut command = Command::new("ffmpeg");
        command
            .args(input.split(' '))
            .args(["-vf", filters])
            .args(output.split(' '))
            .arg(std::path::absolute(film.path())?);
        let ffmpeg = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(messages.try_clone()?).spawn()?;
        Ok(Self { ffmpeg, messages, film: Some(film) })
    }

    fn wait(&mut self) -> Result<()> {
        let (status, mut said) = (self.ffmpeg.wait()?, Vec::new());
        self.messages.rewind().and_then(|()| self.messages.read_to_end(&mut said))?;
        ensure!(
            status.success(),
            "ffmpeg failed: {}",
            String::from_utf8_lossy(&said).lines().next().unwrap_or("it was stopped")
        );
        Ok(())
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        let _ = self.ffmpeg.kill().and_then(|()| self.ffmpeg.wait());
    }
}

impl Reel {
    /// Fails now if the film could not be saved. `rate` is in frames a second.
    pub fn start(path: &Path, size: UVec2, frames: usize, rate: u32) -> Result<Self> {
        let start = || match files::extension(path).as_str() {
            "mp4" => Encoder::start(path, size, rate).map(Some),
            _ => std::fs::create_dir_all(path)
                .map_err(Into::into)
                .and_then(|()| files::temporary_beside(&path.join("frame")))
                .map(|_| None),
        };
        Ok(Self {
            path: path.into(),
            digits: frames.to_string().len().max(4),
            written: 0,
            encoder: start().in_file(path)?,
        })
    }

    pub fn is_mp4(&self) -> bool {
        self.encoder.is_some()
    }

    pub fn push(&mut self, picture: &Picture) -> Result<()> {
        let name = format!("frame_{:01$}.png", self.written, self.digits);
        self.written += 1;
        let Some(encoder) = &mut self.encoder else { return png::write(&self.path.join(name), picture) };
        let sent = encoder.ffmpeg.stdin.iter_mut().try_for_each(|pipe| pipe.write_all(&picture.rgba));
        sent.or_else(|broken| encoder.wait().and(Err(broken.into()))).in_file(&self.path)
    }

    /// An MP4 appears only now.
    pub fn finish(self) -> Result<()> {
        let Some(mut encoder) = self.encoder else { return Ok(()) };
        encoder
            .wait()
            .and_then(|()| encoder.film.take().map_or(Ok(()), |film| film.persist(&self.path)))
            .in_file(&self.path)
    }
}
