//! Matches a graphics adapter with the CUDA device that is the same GPU.

use super::{LinkOptions, is_refusal};
use crate::device::cuda::{GpuInfo, gpus};
use crate::device::list_gpus;
use crate::error::{bail, error};
use crate::{Device, Result};

/// The device that a link lends on.
#[derive(Clone)]
pub(super) struct Pairing {
    pub device: Device,
    /// Why pixels must go through host memory, if they must.
    pub through_host: Option<String>,
}

impl Pairing {
    /// Plans a route with `build`, which is told whether the pixels stay on the GPU, and why not so
    /// far. If CUDA refuses everything, it is asked again for the host, where that is allowed.
    pub fn plan<P>(
        &self,
        options: &LinkOptions,
        build: impl Fn(bool, &mut Vec<String>) -> Result<P>,
    ) -> Result<P> {
        let mut reasons = Vec::from_iter(self.through_host.clone());
        let to_cuda = reasons.is_empty();
        match build(to_cuda, &mut reasons) {
            Err(error) if to_cuda && is_refusal(error.code()) => {
                let on_host = build(false, &mut vec![error.message().into()]);
                match on_host {
                    Ok(_) if !options.host_copy => {
                        bail!(Unsupported, "{}, or link with allow_host_copy()", error.message())
                    }
                    Ok(plan) => Ok(plan),
                    Err(_) => Err(error),
                }
            }
            plan => plan,
        }
    }
}

/// `identify` finds the adapter, called `name`, among the GPUs. `remedy` says how the API is put
/// on another adapter.
pub(super) fn pair(
    options: &LinkOptions,
    name: &str,
    remedy: &str,
    identify: impl FnOnce(&[GpuInfo]) -> Result<Option<usize>>,
) -> Result<Pairing> {
    if let Some(cpu) = options.device.as_ref().filter(|device| !device.is_cuda()) {
        return Ok(Pairing {
            device: cpu.clone(),
            through_host: Some("the link is on the CPU device".into()),
        });
    }
    let gpus = gpus().map_err(|cause| {
        let cause = cause.message().trim_end_matches(", or use the CPU device");
        error!(
            Unavailable,
            "the texture is on {name}, and {cause}, or link with LinkOptions::device(&Device::cpu())"
        )
    })?;
    let wanted = options.device.as_ref().and_then(Device::ordinal);
    // Drivers refuse the question about another maker's adapter, each with a status of its own.
    let (own, name) = match identify(gpus) {
        Err(error) if is_refusal(error.code()) => (None, format!("{name} ({})", error.message())),
        own => (own?, name.into()),
    };
    let (ordinal, through_host) = choose(&name, remedy, own, gpus, wanted, options.host_copy)?;
    Ok(Pairing { device: Device::cuda(ordinal)?, through_host })
}

pub(super) fn by_uuid(gpus: &[GpuInfo], uuid: [u8; 16]) -> Option<usize> {
    gpus.iter().find(|gpu| gpu.uuid == uuid).map(|gpu| gpu.ordinal)
}

fn choose(
    name: &str,
    remedy: &str,
    own: Option<usize>,
    gpus: &[GpuInfo],
    wanted: Option<usize>,
    host_copy: bool,
) -> Result<(usize, Option<String>)> {
    if let Some(own) = own.filter(|&own| wanted.is_none_or(|wanted| wanted == own)) {
        return Ok((own, None));
    }
    let cuda = list_gpus(wanted.map_or(gpus, |wanted| &gpus[wanted..=wanted]));
    let name = own.map_or(name.into(), |own| list_gpus(&gpus[own..=own]));
    let apart = format!("the texture is on {name}, and CUDA on {cuda}");
    if !host_copy {
        // It has CUDA, but shares nothing with graphics.
        if own.is_none() && cfg!(target_os = "linux") && std::path::Path::new("/dev/dxg").exists() {
            bail!(
                WrongDevice,
                "{apart}; WSL cannot share textures with CUDA, so link with allow_host_copy()"
            );
        }
        let remedy = own.map_or(remedy.into(), |own| format!("link on cuda:{own}"));
        bail!(
            WrongDevice,
            "{apart}; {remedy}, or link with allow_host_copy() or with the CPU device"
        );
    }
    Ok((wanted.unwrap_or(0), Some(apart)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorCode;

    const A: [u8; 16] = [0xA; 16];
    const INTEL: [u8; 16] = [0x1; 16];

    fn link(
        uuid: [u8; 16],
        wanted: Option<usize>,
        host_copy: bool,
    ) -> Result<(usize, Option<String>)> {
        let gpu =
            |ordinal, name: &str, uuid| GpuInfo { ordinal, handle: 0, name: name.into(), uuid };
        let gpus = [gpu(0, "NVIDIA B", [0xB; 16]), gpu(1, "NVIDIA A", A)];
        choose("Intel UHD", "render on NVIDIA", by_uuid(&gpus, uuid), &gpus, wanted, host_copy)
    }

    #[test]
    fn a_texture_selects_its_own_gpu_whatever_cudas_order() {
        assert_eq!(link(A, None, false).unwrap(), (1, None));
        assert_eq!(link(A, Some(1), true).unwrap(), (1, None));
    }

    #[test]
    fn another_adapter_is_an_error_that_names_both_sides_and_the_remedies() {
        let error = link(INTEL, None, false).unwrap_err();
        assert_eq!(error.code(), ErrorCode::WrongDevice);
        for part in ["Intel UHD", "cuda:0 (NVIDIA B)", "render on NVIDIA", "allow_host_copy()"] {
            assert!(error.message().contains(part), "{error}");
        }
        let error = link(A, Some(0), false).unwrap_err();
        assert!(
            error.message().starts_with("the texture is on cuda:1 (NVIDIA A), and CUDA on cuda:0")
        );
    }

    #[test]
    fn a_host_copy_happens_only_when_allowed_and_says_why() {
        let (ordinal, reason) = link(INTEL, Some(1), true).unwrap();
        assert_eq!(ordinal, 1);
        assert!(reason.unwrap().contains("Intel UHD"));
    }
}
