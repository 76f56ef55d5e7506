use std::path::Path;
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};

use crate::{Reply, TestDesktop};

/// A decoded picture.
#[derive(PartialEq, Eq)]
pub struct Picture {
    pub size: (usize, usize),
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    pub fn from_png(bytes: &[u8]) -> Self {
        let mut reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().unwrap();
        let mut data = vec![0; reader.output_buffer_size().unwrap()];
        let info = reader.next_frame(&mut data).unwrap();
        let pixels =
            data.chunks(info.color_type.samples()).map(|pixel| [pixel[0], pixel[1], pixel[2]]);
        Self { size: (info.width as usize, info.height as usize), pixels: pixels.collect() }
    }

    /// Decodes any image or video with ffmpeg, which must report no errors, and returns its first
    /// frame.
    pub fn first_frame(path: &Path) -> Self {
        Self::decode_with_ffmpeg(path, "1")
    }

    /// Like [`Self::first_frame`], but returns the last frame.
    pub fn last_frame(path: &Path) -> Self {
        Self::decode_with_ffmpeg(path, "100000")
    }

    fn decode_with_ffmpeg(path: &Path, max_frames: &str) -> Self {
        let (mut ffmpeg, png) = (Command::new("ffmpeg"), path.with_extension("played.png"));
        ffmpeg
            .args(["-v", "error", "-xerror", "-y", "-i"])
            .arg(path)
            .args(["-update", "1", "-pix_fmt", "rgb24"]);
        let played = ffmpeg.args(["-frames:v", max_frames]).arg(&png).output().unwrap();
        assert!(played.status.success() && played.stderr.is_empty(), "{played:?}");
        Self::from_png(&std::fs::read(png).unwrap())
    }

    pub fn at(&self, x: usize, y: usize) -> [u8; 3] {
        self.pixels[y * self.size.0 + x]
    }

    /// Returns the centroid of the pixels that are close to `colour`, if there are more than a few.
    pub fn find(&self, colour: [u8; 3]) -> Option<(usize, usize)> {
        let is_near = |&at: &usize| {
            self.pixels[at].iter().zip(colour).all(|(own, wanted)| own.abs_diff(wanted) < 24)
        };
        let found: Vec<_> = (0..self.pixels.len()).filter(is_near).collect();
        let mean =
            |part: &dyn Fn(&usize) -> usize| found.iter().map(part).sum::<usize>() / found.len();
        (found.len() > 20).then(|| (mean(&|at| at % self.size.0), mean(&|at| at / self.size.0)))
    }
}

impl Reply {
    pub fn images(&self) -> Vec<Vec<u8>> {
        // One of the benchmarked servers returns its picture as JSON in the text.
        let in_text = serde_json::from_str(&self.text).ok();
        let parts = self.result["content"].as_array().into_iter().flatten().chain(&in_text);
        parts
            .filter_map(|part| part["data"].as_str())
            .map(|data| STANDARD.decode(data).unwrap())
            .collect()
    }

    /// Decodes the reply's only image, which must be a PNG.
    #[track_caller]
    pub fn picture(&self) -> Picture {
        let images = self.images();
        assert_eq!(images.len(), 1, "{}", self.text);
        Picture::from_png(&images[0])
    }

    #[track_caller]
    pub fn frame(&self) -> String {
        self.ref_after("screenshot")
    }
}

impl TestDesktop {
    /// Captures what a person would see, directly from the X server.
    pub fn screen(&self) -> Picture {
        let (x, root) = self.0.connect().unwrap();
        let size = x.get_geometry(root).unwrap().reply().unwrap();
        let image = x.get_image(ImageFormat::Z_PIXMAP, root, 0, 0, size.width, size.height, !0);
        let data = image.unwrap().reply().unwrap().data;
        let pixels = data.chunks(4).map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect();
        Picture { size: (size.width.into(), size.height.into()), pixels }
    }

    pub fn pointer(&self) -> (i16, i16) {
        let (x, root) = self.0.connect().unwrap();
        let pointer = x.query_pointer(root).unwrap().reply().unwrap();
        (pointer.root_x, pointer.root_y)
    }
}
