//! Our own copy of the system's capture texture, linked once, from which frames are made.

use std::time::Duration;

use windows::Win32::Graphics::Direct3D11::*;
use windows::Win32::Graphics::Dxgi::Common::{DXGI_FORMAT_B8G8R8A8_UNORM, DXGI_SAMPLE_DESC};
use windows::core::Interface;

use crate::convert::copy_opaque;
use crate::format::SCRGB_NITS;
use crate::memory::Contents;
use crate::source::route;
use crate::source::screen::Area;
use crate::sys::com::{Called, created};
use crate::sys::win32::Agile;
use crate::{
    Color, Cost, Device, Format, Frame, FrameDesc, Image, LinkOptions, Orientation, Rect, Result,
    Route, Texture, d3d11,
};

/// The user can change the white level, and move a screen, with no word to us.
pub(super) const SETTING_AGE: Duration = Duration::from_secs(1);

/// Where a picture is, and what makes sense of its pixels.
#[derive(Clone, Copy, Default)]
pub(super) struct Setting {
    pub position: (i32, i32),
    /// The brightness of ordinary white, if the screen shows HDR. Windows 11 can give other screens as
    /// half floats too, and their white is 1.
    pub hdr_nits: Option<f32>,
}

pub(super) struct Mirror {
    region: Option<Rect>,
    picture: Option<Picture>,
    reasons: Vec<String>,
    pub route: Route,
}

enum Picture {
    Linked(Box<Kept>, Orientation),
    Uploaded(Box<Image>),
}

struct Kept {
    link: Texture,
    texture: Agile<ID3D11Texture2D>,
    device: Agile<ID3D11Device>,
    desc: D3D11_TEXTURE2D_DESC,
}

impl Mirror {
    pub fn new(
        api: &'static str,
        device: &Device,
        region: Option<Rect>,
        mut reasons: Vec<String>,
    ) -> Self {
        reasons.push("Windows wants its texture back at once, and frames are kept".into());
        let host = u32::from(!device.is_cuda());
        let read = Cost { gpu_copies: 2 - host, host_copies: 2 * host, host_waits: host };
        Self { region, picture: None, route: route(api, device, read, reasons.clone()), reasons }
    }

    /// Copies the top left `content` of a texture, or all of it. The texture may then be released.
    pub fn fill(
        &mut self,
        from: &ID3D11Texture2D,
        content: Option<(u32, u32)>,
        orientation: Orientation,
    ) -> Result<()> {
        let mut desc = D3D11_TEXTURE2D_DESC::default();
        // SAFETY: the texture is live, and the out-pointer valid.
        let device = unsafe {
            from.GetDesc(&mut desc);
            from.GetDevice().of("ID3D11Texture2D::GetDevice")?
        };
        let (width, height) = content.map_or((desc.Width, desc.Height), |it| {
            (it.0.clamp(1, desc.Width), it.1.clamp(1, desc.Height))
        });
        let desc = D3D11_TEXTURE2D_DESC {
            Width: width,
            Height: height,
            MipLevels: 1,
            ArraySize: 1,
            Format: desc.Format,
            SampleDesc: DXGI_SAMPLE_DESC { Count: 1, Quality: 0 },
            BindFlags: D3D11_BIND_SHADER_RESOURCE.0 as u32,
            ..Default::default()
        };
        let kept = match self.picture.take() {
            Some(Picture::Linked(kept, _)) if kept.desc == desc && kept.device.0 == device => kept,
            _ => Box::new(self.make(device, desc)?),
        };
        let Kept { texture, device, .. } = &*kept;
        let part = D3D11_BOX { right: width, bottom: height, back: 1, ..Default::default() };
        // SAFETY: both are of this device and format, and hold the box. Linking has turned on the
        // device's lock, which Windows' own threads take too.
        unsafe {
            device.0.GetImmediateContext().of("GetImmediateContext")?.CopySubresourceRegion(
                &texture.0,
                0,
                0,
                0,
                0,
                from,
                0,
                Some(&part),
            )
        };
        self.picture = Some(Picture::Linked(kept, orientation));
        Ok(())
    }

    /// Takes an upright picture, which serves until the first texture comes.
    pub fn fill_from_host(&mut self, frame: &Frame) -> Result<()> {
        self.picture = Some(Picture::Uploaded(Box::new(self.route.device.upload(frame)?)));
        self.route
            .reasons
            .push("the screen has not changed yet, so its picture came through the host".into());
        Ok(())
    }

    fn make(&mut self, device: ID3D11Device, desc: D3D11_TEXTURE2D_DESC) -> Result<Kept> {
        // SAFETY: the description is whole, and the out-pointer valid.
        let texture = created("CreateTexture2D", |out| unsafe {
            device.CreateTexture2D(&desc, None, Some(out))
        })?;
        let options = LinkOptions::new().device(&self.route.device);
        let options = if desc.Format == DXGI_FORMAT_B8G8R8A8_UNORM {
            options.format(Format::Bgrx8)
        } else {
            options
        };
        // SAFETY: the texture is ours alone.
        let link = unsafe { d3d11::link_with(texture.as_raw(), &options)? };
        let Route { read, reasons, device: on, .. } = link.route();
        let host = u32::from(!on.is_cuda());
        self.route.read = Cost {
            gpu_copies: read.gpu_copies + 2 - host,
            host_copies: read.host_copies + host,
            ..*read
        };
        self.route.reasons = [&self.reasons[..], reasons].concat();
        Ok(Kept { link, texture: Agile(texture), device: Agile(device), desc })
    }

    pub fn is_filled(&self) -> bool {
        self.picture.is_some()
    }

    /// The region of the last picture, upright; and its corner within that picture.
    pub fn snapshot(&mut self, setting: Setting) -> Result<(Image, (i32, i32))> {
        let region = self.region;
        match self.picture.as_mut().expect("it was filled") {
            Picture::Linked(kept, orientation) => kept
                .link
                .read(|frame| copy_region(&frame.with_orientation(*orientation), region, setting)),
            Picture::Uploaded(image) => copy_region(&image.frame(), region, setting),
        }
    }
}

fn copy_region(
    frame: &Frame,
    region: Option<Rect>,
    setting: Setting,
) -> Result<(Image, (i32, i32))> {
    let area = Area { position: setting.position, size: (frame.width(), frame.height()) };
    let (part, at) = area.part(region)?;
    let color = match frame.format() {
        Format::Rgba16f => Color::scrgb(setting.hdr_nits.unwrap_or(SCRGB_NITS)),
        _ => Color::default(),
    };
    let desc =
        FrameDesc::new(frame.format(), part.width, part.height).color(color).desktop(at.0, at.1);
    let mut image = Image::unfilled(frame.stream(), desc)?;
    // The desktop's alpha means nothing.
    copy_opaque(&frame.crop(part)?, false, &mut image.frame_holding(Contents::Undefined))?;
    Ok((image, (part.x as i32, part.y as i32)))
}
