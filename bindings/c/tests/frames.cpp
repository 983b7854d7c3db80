// Frames, tensors, conversion and operations.
#include <thread>

#include "harness.hpp"

TEST_CASE("every step of an image spec reaches the conversion") {
    for (const Device& device : devices()) {
        std::mt19937 random(7);
        for (int trial = 0; trial < 40; trial++) {
            auto upto = [&](uint32_t most) { return 1 + static_cast<uint32_t>(random() % most); };
            uint32_t width = upto(45), height = upto(31), w = upto(width), h = upto(height);
            Rect crop{upto(width - w + 1) - 1, upto(height - h + 1) - 1, w, h};
            size_t pitch = 4 * (width + upto(5));
            Bytes stored = noise(pitch * height, upto(999)), wanted;
            Image image = image_of(
                device, stored,
                FrameDesc(Format::Bgra8, width, height).pitch(pitch).orientation(Orientation::BottomUp));
            // A quarter turn and then a mirror is a transpose.
            for (uint32_t x = crop.x; x < crop.x + w; x++) {
                for (uint32_t y = crop.y; y < crop.y + h; y++) {
                    for (size_t channel : {2u, 1u, 0u})
                        wanted.push_back(stored[(height - 1 - y) * pitch + 4 * x + channel]);
                }
            }
            Image result = image.to_image(
                ImageSpec(Format::Rgb8).crop(crop).rotate(Rotation::Cw90).flip(Flip::Horizontal));
            CHECK((result.width() == h && result.height() == w && result.device() == device));
            CHECK(result.to_vector() == wanted);
        }
        Image row = image_of(device, {10, 20, 30, 40, 50, 60}, FrameDesc(Format::Gray8, 6, 1));
        CHECK(row.to_image(ImageSpec::stretch(2, 1).filter(Filter::Nearest)).to_vector() == Bytes{20, 50});
        CHECK(row.to_image(ImageSpec::cover(2, 1)).to_vector() == Bytes{30, 40});
        CHECK(row.to_image(ImageSpec::letterbox(6, 3)).to_vector()[0] == 114);
        CHECK(row.to_image(ImageSpec::letterbox(6, 3).pad(0, 0, 0)).to_vector()[0] == 0);
        Image middle = image_of(device, {128}, FrameDesc(Format::Gray8, 1, 1));
        CHECK(middle.to_image(ImageSpec().transfer(Transfer::SrgbToLinear)).to_vector() == Bytes{55});
    }
}

TEST_CASE("colour tags reach the conversion") {
    for (const Device& device : devices()) {
        Image yuv = image_of(device, {120, 120, 120, 120, 90, 170}, FrameDesc(Format::Nv12, 2, 2));
        auto near = [](const Frame& frame, std::array<int, 3> wanted) {
            Bytes rgb = frame.to_image(Format::Rgb8).to_vector();
            for (size_t channel = 0; channel < 3; channel++)
                CHECK(std::abs(rgb[channel] - wanted[channel]) <= 1);
        };
        near(yuv, {188, 102, 44});
        near(yuv.with_color(Color::yuv(Matrix::Bt709, Range::Full)), {186, 107, 49});
        near(image_of(device, {0xFF, 0x01}, FrameDesc(Format::Gray16, 1, 1).color(Color().bits(10))),
             {127, 127, 127});
        const float linear[] = {1, 2, 2.5f, 1};
        near(
            Frame::from_host(linear, sizeof linear, FrameDesc(Format::Rgba32f, 1, 1).color(Color::scrgb(200)))
                .upload(device),
            {170, 231, 255});
        Image made = yuv.to_image(ImageSpec(Format::I420).color(Color::yuv(Matrix::Bt2020, Range::Full)));
        CHECK(made.desc().raw.color.matrix == GF_MATRIX_BT2020);
        near(made, {188, 102, 44});
    }
}

TEST_CASE("a batch is normalised into a kept tensor, and its boxes map back") {
    for (const Device& device : devices()) {
        Bytes pixels = noise(7 * 5 * 3, 1);
        Image image = image_of(device, pixels, FrameDesc(Format::Rgb8, 7, 5).desktop(-1920, 30));
        Convert convert(
            TensorSpec().layout(Layout::Hwc).channels(Channels::Bgr).mean({0.1f, 0.2f, 0.3f}).std({0.5f}));
        Tensor kept = Tensor::zeros(device, TensorDesc(DType::F32, {2, 2, 3, 3}));
        auto transforms = convert.run_into({image.crop({0, 0, 3, 2}), image.crop({4, 3, 3, 2})}, kept);
        auto values = kept.to_vector<float>();
        for (size_t at = 0; at < values.size(); at++) {
            size_t item = at / 18, y = at / 9 % 2 + 3 * item, x = at / 3 % 3 + 4 * item, channel = at % 3;
            CHECK(values[at] ==
                  doctest::Approx(
                      (pixels[(y * 7 + x) * 3 + 2 - channel] / 255.0 - 0.1 * double(channel + 1)) / 0.5)
                      .epsilon(1e-4));
        }
        CHECK(transforms[1].map_box({0, 0, 3, 2}) == std::array<double, 4>{4, 3, 7, 5});
        CHECK(transforms[1].to_desktop().map_point(1, 1) == std::array<double, 2>{-1915, 34});

        Tensor input = Image(device, FrameDesc(Format::Nv12, 1920, 1080))
                           .to_tensor(TensorSpec::letterbox(640, 640).f16());
        CHECK((input.shape() == std::vector<size_t>{1, 3, 640, 640} && input.dtype() == DType::F16));
        CHECK(input.transform().map_box({0, 140, 640, 500}) == std::array<double, 4>{0, 0, 1920, 1080});
        CHECK_FAILS(input.to_vector<float>(), GF_WRONG_TYPE, "16-bit");
        CHECK_FAILS(input.transform(1), GF_INVALID_ARGUMENT, "no transform 1");
        CHECK_FAILS(convert.run_into({image}, input), GF_WRONG_TYPE, "f16");
        CHECK_FAILS(Convert(TensorSpec().mean({1, 2, 3, 4})), GF_INVALID_ARGUMENT, "mean");
        CHECK(image.to_tensor(TensorSpec().channels(Channels::Gray).mean({0.5f})).shape()[1] == 1);
    }
}

TEST_CASE("a tensor's pictures and a frame's tiles are batches") {
    for (const Device& device : devices()) {
        Bytes planes = noise(5 * 3 * 4 * 7, 2), wanted;
        Tensor all =
            Tensor::upload(device, TensorDesc(DType::U8, {5, 3, 4, 7}), planes.data(), planes.size());
        // Every other picture.
        Batch some(all.view_as(TensorDesc(DType::U8, {3, 3, 4, 7}).strides({168, 28, 7, 1})), Layout::Chw,
                   Channels::Bgr);
        for (size_t at = 0; at < 3 * 84; at++)
            wanted.push_back(planes[at / 84 * 168 + (2 - at % 3) * 28 + at % 84 / 3]);
        TensorSpec bytes = TensorSpec().layout(Layout::Hwc).dtype(DType::U8);
        CHECK(Convert(bytes).run_batch(some).to_vector<uint8_t>() == wanted);
        Tensor kept = Tensor::zeros(device, TensorDesc(DType::U8, {3, 4, 7, 3}));
        Convert(bytes).run_batch_into(some, kept);
        CHECK(kept.to_vector<uint8_t>() == wanted);
        CHECK_FAILS(Convert(bytes).run_batch(Batch(all, Layout::Hwc)), GF_INVALID_ARGUMENT, "7 channels");

        Image sheet =
            image_of(device, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, FrameDesc(Format::Gray8, 6, 2));
        Convert tiled(bytes.channels(Channels::Gray).tiles(3, 1));
        Tensor tiles = Tensor::zeros(device, TensorDesc(DType::U8, {3, 2, 2, 1}));
        CHECK(tiled.run_into({sheet}, tiles)[2].map_point(0, 0) == std::array<double, 2>{4, 0});
        CHECK(tiles.to_vector<uint8_t>() == Bytes{0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11});
        CHECK_FAILS(sheet.to_tensor(bytes.tiles(4, 1)), GF_INVALID_ARGUMENT, "tiles");
    }
}

TEST_CASE("a permuted tensor is written back by its strides") {
    for (const Device& device : devices()) {
        Bytes counting(24);
        for (uint8_t at = 0; at < 24; at++) counting[at] = at;
        Tensor planar = Tensor::upload(device, TensorDesc(DType::U8, {3, 2, 4}), counting.data(), 24);
        Tensor permuted = planar.view_as(TensorDesc(DType::U8, {2, 4, 3}).strides({4, 1, 8}));
        Image image(device, FrameDesc(Format::Rgb8, 4, 2));
        image.copy_from_tensor(permuted, TensorSpec().layout(Layout::Hwc));
        Bytes got = image.to_vector();
        CHECK((Bytes(got.begin(), got.begin() + 3) == Bytes{0, 8, 16} &&
               Bytes(got.end() - 3, got.end()) == Bytes{7, 15, 23}));
        CHECK(permuted.strides() == std::vector<ptrdiff_t>{4, 1, 8});
        CHECK_FAILS(permuted.to_vector<uint8_t>(), GF_WRONG_TYPE, "view");
    }
}

TEST_CASE("your memory is checked, and let go once, when its last view goes") {
    auto bytes = std::make_shared<Bytes>(noise(24, 2));
    auto memory = [&] { return Memory::host(bytes->data(), 24).owner(bytes); };
    CHECK_FAILS(Frame::from_memory(memory(), FrameDesc(Format::Rgb8, 3, 3)), GF_BUFFER_TOO_SMALL, "24 bytes");
    CHECK_FAILS(Tensor::from_memory(memory(), TensorDesc(DType::U8, {4, 4}).strides({8, 1})),
                GF_BUFFER_TOO_SMALL, "24 bytes");
    CHECK(bytes.use_count() == 1);
    Frame crop = Frame::from_memory(memory(), FrameDesc(Format::Gray8, 6, 4)).crop({1, 1, 2, 1});
    std::optional<Export> exported = crop.export_to();
    Bytes before = *bytes;
    ops::invert(crop);
    CHECK(((*bytes)[7] == 255 - before[7] && (*bytes)[6] == before[6]));
    crop = {};
    CHECK(bytes.use_count() == 2);
    std::thread([&] { exported.reset(); }).join();
    CHECK(bytes.use_count() == 1);

    const uint8_t luma[] = {1, 2, 0xEE, 3, 4}, chroma[] = {5, 6};
    Frame planes =
        Frame::from_planes(Memory::host(luma, 0), {{luma, 3}, {chroma, 2}}, FrameDesc(Format::Nv12, 2, 2));
    CHECK(planes.to_vector() == Bytes{1, 2, 3, 4, 5, 6});
    CHECK_FAILS(ops::invert(planes), GF_READ_ONLY, "gf_ops_invert");
    CHECK_FAILS(planes.export_mut(), GF_READ_ONLY, "only be read");
    if (!cuda()) return;
    CHECK_FAILS(Frame::from_memory(Memory::device(*cuda(), bytes->data()), FrameDesc(Format::Gray8, 6, 4)),
                GF_INVALID_ARGUMENT, "not a device pointer");
    CHECK_FAILS(Image(*cuda(), FrameDesc(Format::Gray8, 2, 2)).copy_from(planes), GF_WRONG_DEVICE, "upload");
}

TEST_CASE("exported memory is not reused, and is viewed again by its pointer") {
    for (const Device& device : devices()) {
        FrameDesc desc(Format::Rgb8, 33, 7);
        Stream stream(device);
        Export memory = image_of(device, noise(33 * 7 * 3, 3), desc).export_to(stream);
        for (unsigned seed = 4; seed < 20; seed++) image_of(device, noise(33 * 7 * 3, seed), desc);
        Memory place = device.is_cuda() ? Memory::device(device, memory.ptr(), stream)
                                        : Memory::host(memory.ptr(), memory.pitch() * 7);
        Frame again = Frame::from_memory(place, FrameDesc(desc).pitch(memory.pitch()));
        CHECK(again.stream().as_raw() == stream.as_raw());
        Download download = again.download();
        CHECK(download.wait().to_vector() == noise(33 * 7 * 3, 3));
        CHECK_FAILS(download.wait(), GF_CLOSED, "download");
        CHECK_FAILS(memory.ptr<float>(), GF_WRONG_TYPE, "another type");
    }
}

TEST_CASE("an export's pointer is the picture's top left, or is refused") {
    for (const Device& device : devices()) {
        Image image(device, FrameDesc(Format::Rgb8, 33, 7)), pairs(device, FrameDesc(Format::Yuyv, 8, 2));
        Export whole = image.export_to(), part = image.crop({5, 2, 9, 3}).export_to();
        CHECK(part.ptr() == whole.ptr<uint8_t>() + 2 * whole.pitch() + 5 * 3);
        CHECK(part.plane(0).data == whole.ptr());
        Export flipped = image.with_orientation(Orientation::BottomUp).export_to();
        CHECK_FAILS(flipped.ptr(), GF_WRONG_TYPE, "plane(0)");
        CHECK(flipped.plane(0).data == whole.ptr());
        Export even = pairs.crop({2, 0, 4, 2}).export_to(), odd = pairs.crop({1, 0, 4, 2}).export_to();
        CHECK(even.ptr() == static_cast<uint8_t*>(even.plane(0).data) + 4);
        CHECK_FAILS(odd.ptr(), GF_WRONG_TYPE, "splits chroma");
    }
}

TEST_CASE("reserved words that are set are refused") {
    Color color;
    color.raw.reserved[2] = 1;
    CHECK_FAILS(Image(Device::cpu(), FrameDesc(Format::Rgb8, 1, 1).color(color)), GF_UNSUPPORTED,
                "gf_color's reserved");
    Transform transform;
    transform.raw.reserved[1] = 1;
    CHECK_FAILS(transform.map_point(0, 0), GF_UNSUPPORTED, "gf_transform's reserved");
    gf_lending lending{};
    lending.reserved[3] = 1;
    gf_loan* loan = nullptr;
    CHECK(gf_loan_begin(&lending, 1, &loan) == GF_UNSUPPORTED);
}

TEST_CASE("a stream that is borrowed anew each frame allocates nothing") {
    if (!cuda()) return;
    // Also left for the process's exit, which must call no driver.
    static Stream own(*cuda());
    Image source(*cuda(), FrameDesc(Format::Rgb8, 99, 51)), target(*cuda(), FrameDesc(Format::Rgb8, 20, 9));
    uint64_t allocations = 0;
    for (int frame = 0; frame < 20; frame++) {
        target.copy_from(source,
                         ImageSpec().filter(Filter::Area).on(Stream::from_raw(*cuda(), own.as_raw())));
        if (frame == 0) allocations = cuda()->stats().allocations;
    }
    CHECK(cuda()->stats().allocations == allocations);
    Export memory = target.export_to(own);
    CHECK(target.stream().as_raw() == own.as_raw());
}

TEST_CASE("operations work in place") {
    for (const Device& device : devices()) {
        auto after = [&](auto edit) {
            Image image = image_of(device, {200, 100, 50, 10, 20, 30}, FrameDesc(Format::Rgb8, 2, 1));
            edit(image);
            return image.to_vector();
        };
        CHECK(after(ops::invert) == Bytes{55, 155, 205, 245, 235, 225});
        CHECK(after(ops::swap_rb) == Bytes{50, 100, 200, 30, 20, 10});
        CHECK(after(ops::gray) == Bytes{124, 124, 124, 18, 18, 18});
        CHECK(after(ops::otsu) == Bytes{255, 255, 255, 0, 0, 0});
        CHECK(after(ops::sobel) == Bytes(6, 0));
        CHECK(after([](const Frame& frame) { ops::threshold(frame, 25); }) ==
              Bytes{255, 255, 255, 0, 0, 255});
        // OpenCV's result, to within a step.
        Bytes blurred = after([](const Frame& frame) { ops::blur(frame, 2); });
        CHECK((std::abs(blurred[0] - 106) <= 1 && std::abs(blurred[4] - 59) <= 1));
        after([](const Frame& frame) {
            ops::Histogram histogram = ops::histogram(frame);
            CHECK((histogram.counts[124] == 1 && histogram.counts[18] == 1 && histogram.otsu_level == 18));
        });
    }
}

TEST_CASE("a source may share memory with its target") {
    for (const Device& device : devices()) {
        Bytes pixels = noise(131 * 97, 4), turned(pixels.rbegin(), pixels.rend());
        Image image = image_of(device, pixels, FrameDesc(Format::Gray8, 131, 97));
        image.copy_from(image, ImageSpec().rotate(Rotation::Cw180));
        CHECK(image.to_vector() == turned);
        image.crop({0, 0, 131, 1}).copy_from(image.crop({0, 96, 131, 1}));
        CHECK(image.crop({0, 0, 131, 1}).to_vector() == Bytes(turned.end() - 131, turned.end()));
    }
    Bytes rows = noise(131 * 97, 5), before = rows;
    auto from_row = [&](size_t row) {
        return Frame::from_memory(Memory::host(&rows[131 * row], 131 * 87),
                                  FrameDesc(Format::Gray8, 131, 87));
    };
    from_row(10).copy_from(from_row(0));
    CHECK(std::equal(rows.begin() + 1310, rows.end(), before.begin()));
}

TEST_CASE("alpha and the range of floats are told by colour tags") {
    for (const Device& device : devices()) {
        FrameDesc pair = FrameDesc(Format::Rgba8, 2, 1).color(Color().alpha(Alpha::Straight));
        Image image = image_of(device, {0, 0, 240, 254, 255, 255, 0, 0}, pair);
        CHECK(image.to_image(ImageSpec::stretch(1, 1)).to_vector() == Bytes{0, 0, 240, 127});
        const float level = 200;
        Frame floats = Frame::from_host(&level, 4, FrameDesc(Format::R32f, 1, 1).color(Color().maximum(255)));
        CHECK(floats.upload(device).to_image(Format::Gray8).to_vector() == Bytes{200});
    }
}

TEST_CASE("HDR, packed samples and masks are converted") {
    for (const Device& device : devices()) {
        const uint16_t hlg[] = {371 << 6, 444 << 6, 650 << 6};
        Color color = Color().transfer(TransferFunction::Hlg).primaries(Primaries::Bt2020);
        FrameDesc video = FrameDesc(format_named("p010le"), 1, 1).color(color);
        Image hdr = Frame::from_host(hlg, sizeof hlg, video).upload(device);
        CHECK(hdr.desc().raw.color.transfer == GF_TRANSFER_FUNCTION_HLG);
        CHECK(hdr.to_image(Format::Gray8).to_vector() == Bytes{88});

        Image packed = image_of(device, {0x00, 0x54, 0xA5, 0xEA, 0xFF}, FrameDesc(Format::Gray10p, 4, 1));
        CHECK(packed.to_image(Format::Gray8).to_vector() == Bytes{0, 85, 170, 255});

        const int64_t labels[] = {3, 0, 20, 7};
        Tensor mask = Tensor::upload(device, TensorDesc(DType::I64, {1, 4}), labels, sizeof labels);
        Image gray = packed.to_image(Format::Gray8);
        gray.copy_from_tensor(mask, TensorSpec());
        CHECK(gray.to_vector() == Bytes{3, 0, 20, 7});
    }
}

TEST_CASE("a sensor's values are corrected, and depth becomes distance") {
    for (const Device& device : devices()) {
        Image raw = image_of(device, {65, 135, 35}, FrameDesc(Format::Rgb8, 1, 1));
        ImageSpec spec =
            ImageSpec().black_level(15).gains(2, 0.5f, 4).color_matrix({{0, 1, 0}, {0, 0, 1}, {1, 0, 0}});
        CHECK(raw.to_image(spec).to_vector() == Bytes{64, 85, 106});
        Image depth = image_of(device, {0, 204, 255}, FrameDesc(Format::Gray8, 3, 1));
        CHECK(depth.to_image(ImageSpec().distance(10, 60).value_range(0, 255)).to_vector() ==
              Bytes{10, 30, 60});
        CHECK_FAILS(depth.to_image(ImageSpec().distance(0, 0)), GF_INVALID_ARGUMENT, "no perspective");
    }
}

TEST_CASE("mistakes name their cause") {
    const auto& chained = TensorSpec::letterbox(64, 32).f16();
    CHECK(chained.raw.height == 32);
    CHECK(format_named("BGRA8") == Format::Bgra8);
    const char* kept = info_of(Format::Nv12).name;
    CHECK(name_of(Format::Rgb10a2) == "rgb10a2");
    CHECK((std::string(kept) == "nv12" && info_of(Format::Nv12).name == kept));
    CHECK((Device::open("CPU") == Device::cpu() && Device::cpu().name() == "CPU" &&
           Device::cuda_count() >= cuda().has_value()));
    CHECK_FAILS(Device::open("gpu"), GF_INVALID_ARGUMENT, "\"gpu\"");
    CHECK_FAILS(Frame().width(), GF_INVALID_ARGUMENT, "gf_frame is NULL");
    CHECK_FAILS(Image(Device::cpu(), FrameDesc(Format::Default, 1, 1)), GF_INVALID_ARGUMENT, "`format`");
    CHECK_FAILS(Image(Device::cpu(), FrameDesc(Format{999}, 1, 1)), GF_INVALID_ARGUMENT,
                "999 is no gf_format");
    CHECK_FAILS(Image(Device::cpu(), FrameDesc(Format::Gray8, 40000, 1)), GF_LIMIT_EXCEEDED, "40000");
    CHECK_FAILS(Tensor::zeros(Device::cpu(), TensorDesc(DType::U8, {1, 1, 1, 1, 1})), GF_INVALID_ARGUMENT,
                "5 axes");
    CHECK_FAILS(ImageSpec::stretch(0, 0), GF_INVALID_ARGUMENT, "no pixels");
    CHECK_FAILS(Convert(TensorSpec().std({1, 0, 1})), GF_INVALID_ARGUMENT, "no std of 0");
    CHECK_FAILS(d3d11::link(nullptr), GF_UNAVAILABLE, "Windows");
}

TEST_CASE("a tensor of 32-bit IDs comes to the host whole") {
    const std::vector<int32_t> ids{1, -2, 16777217, 4, 5, 2147483647};
    for (const Device& device : devices()) {
        for (DType dtype : {DType::I32, DType::U32}) {
            Tensor tensor = Tensor::upload(device, TensorDesc(dtype, {1, 2, 3}), ids.data(), 24);
            CHECK(tensor.to_vector<int32_t>() == ids);
            CHECK(tensor.to_vector<uint8_t>().size() == 24);
            CHECK_FAILS(tensor.to_vector<uint16_t>(), GF_WRONG_TYPE, "32-bit");
            CHECK_FAILS(tensor.to_vector<float>(), GF_WRONG_TYPE, "to_vector");
        }
        Tensor floats = Tensor::upload(device, TensorDesc(DType::F32, {1, 2, 3}), ids.data(), 24);
        CHECK_FAILS(floats.to_vector<int32_t>(), GF_WRONG_TYPE, "to_vector");
        Tensor longs = Tensor::upload(device, TensorDesc(DType::I64, {1, 3}), ids.data(), 24);
        CHECK_FAILS(longs.to_vector<double>(), GF_WRONG_TYPE, "64-bit");
    }
}

// A pointer must not outlive its export, nor a frame its loan.
template <class T, class = void> constexpr bool gives_pointer = false;
template <class T> constexpr bool gives_pointer<T, std::void_t<decltype(std::declval<T>().ptr())>> = true;
template <class T, class = void> constexpr bool gives_frame = false;
template <class T> constexpr bool gives_frame<T, std::void_t<decltype(std::declval<T>().frame())>> = true;
static_assert(gives_pointer<Export&> && !gives_pointer<Export> && gives_frame<Loan&> && !gives_frame<Loan>);

// Plumbing that a user could call could never change.
static_assert(!std::is_constructible_v<Export, gf_export*, gf_planes, DType> &&
              !std::is_constructible_v<Dispatch, gf_dispatch> &&
              !std::is_constructible_v<Arg, gf_arg_kind, Frame>);
