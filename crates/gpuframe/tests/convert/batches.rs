//! The pictures in a tensor, and the tiles of a frame, as batches.

use fastrand::Rng;
use gpuframe::{
    Batch, Channels, Convert, DType, Device, Filter, Format, Frame, FrameDesc, Layout, Rect,
    Tensor, TensorDesc, TensorSpec,
};

use crate::harness::on_each_device;

/// Noise at random strides, with gaps and reversed axes.
struct Scattered {
    bytes: Vec<u8>,
    /// Batch, row, column and channel.
    shape: [usize; 4],
    strides: [isize; 4],
    offset: usize,
}

impl Scattered {
    fn new(random: &mut Rng, channels: usize) -> Self {
        let shape = [random.usize(1..6), random.usize(1..40), random.usize(1..150), channels];
        // Most arrays are NHWC or NCHW, and take the quick kernels.
        let mut order = [[3, 2, 1, 0], [2, 1, 3, 0]][random.usize(..2)];
        let is_wild = random.u8(..4) == 0;
        if is_wild {
            random.shuffle(&mut order);
        }
        let (mut strides, mut len, mut offset) = ([0; 4], 1, 0);
        for axis in order {
            let stride = len + if is_wild || axis == 0 { random.usize(..3) } else { 0 };
            let is_reversed = (is_wild || axis == 0) && random.bool();
            strides[axis] = if is_reversed { -(stride as isize) } else { stride as isize };
            offset += usize::from(is_reversed) * stride * (shape[axis] - 1);
            len = stride * shape[axis];
        }
        Self { bytes: (0..len).map(|_| random.u8(..)).collect(), shape, strides, offset }
    }

    fn dense(&self, item: usize) -> Vec<u8> {
        let [_, height, width, channels] = self.shape;
        let sample = |index: usize| {
            let place =
                [item, index / channels / width, index / channels % width, index % channels];
            let distance: isize =
                place.iter().zip(self.strides).map(|(&at, by)| at as isize * by).sum();
            self.bytes[self.offset.wrapping_add_signed(distance)]
        };
        (0..height * width * channels).map(sample).collect()
    }

    fn convert(&self, device: &Device, channels: Channels, spec: TensorSpec) -> Tensor {
        let buffer =
            Tensor::from_slice(device, DType::U8, &[1, self.bytes.len()], &self.bytes).unwrap();
        let desc =
            TensorDesc::new(DType::U8, &self.shape).strides(&self.strides).offset(self.offset);
        let view = buffer.view_as(desc).unwrap();
        let batch = Batch::from_tensor(&view, Layout::Hwc, channels).unwrap();
        Convert::new(spec).unwrap().run_batch(&batch).unwrap()
    }
}

const KINDS: [(Channels, Format); 4] = [
    (Channels::Gray, Format::Gray8),
    (Channels::Rgb, Format::Rgb8),
    (Channels::Bgr, Format::Bgr8),
    (Channels::Bgra, Format::Bgra8),
];

#[test]
fn a_batch_of_any_strides_keeps_every_sample() {
    on_each_device(|device| {
        for seed in 0..200 {
            let (channels, _) = KINDS[seed as usize % 4];
            let array = Scattered::new(&mut Rng::with_seed(seed), channels.count());
            let spec = TensorSpec::new().dtype(DType::U8).layout(Layout::Hwc).channels(channels);
            let wanted: Vec<_> = (0..array.shape[0]).flat_map(|item| array.dense(item)).collect();
            assert!(
                array.convert(device, channels, spec).to_vec::<u8>().unwrap() == wanted,
                "seed {seed}"
            );
        }
    });
}

/// Single frames are held against the model by the other tests.
#[test]
fn a_batch_is_resized_as_its_frames_are() {
    on_each_device(|device| {
        for seed in 0..200 {
            let (random, (channels, format)) =
                (&mut Rng::with_seed(seed), KINDS[seed as usize % 4]);
            let array = Scattered::new(random, channels.count());
            let filter = Filter::ALL[random.usize(..Filter::ALL.len())];
            let spec = TensorSpec::letterbox(random.u32(1..140), random.u32(1..50)).filter(filter);
            let batch = array.convert(device, channels, spec.clone());
            let samples = batch.to_vec::<f32>().unwrap();
            for (item, got) in samples.chunks(samples.len() / array.shape[0]).enumerate() {
                let desc = FrameDesc::new(format, array.shape[2] as u32, array.shape[1] as u32);
                let alone =
                    Frame::from_host(&array.dense(item), desc).unwrap().to_tensor(&spec).unwrap();
                let apart =
                    got.iter().zip(alone.as_slice::<f32>().unwrap()).map(|(a, b)| (a - b).abs());
                assert!(apart.fold(0.0, f32::max) < 1.0 / 255.0, "seed {seed}, item {item}");
                assert_eq!(batch.transforms()[item], alone.transforms()[0]);
            }
        }
    });
}

#[test]
fn a_plan_that_is_used_again_follows_its_frames() {
    on_each_device(|device| {
        let desc = FrameDesc::new(Format::Gray8, 4, 2);
        let upload =
            |n: u8| device.upload(&Frame::from_host(&[n, 1, 2, 3, 4, 5, 6, n], desc).unwrap());
        let images = [10, 20, 30].map(|n| upload(n).unwrap());
        let spec = TensorSpec::new().dtype(DType::U8).channels(Channels::Gray);
        let convert = Convert::new(spec.tiles(2, 1)).unwrap();
        let tiles = |n: u8| [n, 1, 4, 5, 2, 3, 6, n];
        // Each result is kept, so that the next is somewhere else.
        let orders = [[0, 1, 2], [0, 1, 2], [2, 2, 0], [0, 1, 2]];
        let batches = orders.map(|order| convert.run(&order.map(|at| images[at].frame())).unwrap());
        for (batch, order) in batches.iter().zip(orders) {
            let wanted = order.map(|at| tiles(10 + 10 * at as u8)).concat();
            assert_eq!(batch.to_vec::<u8>().unwrap(), wanted);
        }
        let cropped = images[0].frame().crop(Rect::new(2, 0, 2, 2)).unwrap();
        assert_eq!(convert.run(&[cropped]).unwrap().to_vec::<u8>().unwrap(), [2, 6, 3, 10]);
    });
}
