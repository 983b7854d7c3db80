using System.Reflection;

namespace GpuFrame.Tests;

internal static class Refusals
{
    private static readonly FrameDesc s_desc = new(Format.Rgb8, 5, 3);

    [Test]
    public static void OurMessagesArriveWithTheirCodes(Device device)
    {
        using DeviceImage image = RgbImage(device, 5, 3);
        Fails(ErrorCode.BufferTooSmall, "44", () => device.Stream.Upload(new byte[44], s_desc));
        Fails(ErrorCode.BufferTooSmall, "45 are needed", () => image.CopyTo(new byte[44]));
        Fails(ErrorCode.InvalidArgument, "NULL", () => device.Stream.Upload(0, 45, s_desc));
        Fails(ErrorCode.LimitExceeded, "40000", () => image.ToImage(new ImageSpec { Width = 40000, Height = 1 }));
        Fails(ErrorCode.InvalidArgument, "999", () => image.ToImage((Format)999));
        Fails(ErrorCode.InvalidArgument, "gf_frame_crop", () => image.Crop(new(4, 0, 2, 1)));
        Fails(ErrorCode.InvalidArgument, "gf_frame", () => Ops.Invert(new DeviceImage()));
        Fails(ErrorCode.InvalidArgument, "gpü", () => Device.Open("gpü"));
        Fails(ErrorCode.InvalidArgument, "scanner", () => Source.Open("scanner", new() { Device = device }));
        Fails(ErrorCode.InvalidArgument, "17 bits", () => Source.Open("camera:99", new() { Device = device, Bits = 17 }));
        Fails(ErrorCode.InvalidArgument, "5", () => _ = new DeviceTensor(device, DType.U8, [1, 1, 1, 1, 1]));
        Fails(ErrorCode.LimitExceeded, "1025", () => DeviceTensor.FromFrames([.. Enumerable.Repeat(image, 1025)], default));
        Fails(OperatingSystem.IsWindows() ? ErrorCode.InvalidResource : ErrorCode.Unavailable, "link",
            () => LinkedTexture.LinkD3D11(0));
        Near(Bytes(image), Picture(5, 3, Rgb));
    }

    [Test]
    public static void AnArrayOfAnotherKindOfNumberIsRefused(Device device)
    {
        using DeviceImage image = RgbImage(device, 5, 3);
        using DeviceTensor floats = image.ToTensor();
        using DeviceTensor halves = image.ToTensor(new TensorSpec { DType = DType.F16 });
        Fails(ErrorCode.WrongType, "Double cannot hold F32", () => floats.CopyTo(new double[45]));
        Fails(ErrorCode.WrongType, "Int32 cannot hold F32", () => floats.CopyTo(new int[45].AsSpan()));
        Fails(ErrorCode.WrongType, "Half cannot hold F32", () => floats.CopyTo(new Half[90]));
        Fails(ErrorCode.WrongType, "Single cannot hold F16", () => halves.CopyTo(new float[45]));
        Fails(ErrorCode.WrongType, "Int64 cannot hold I32", () => DeviceTensor.Upload(device, new long[2], DType.I32, [2]));
        Fails(ErrorCode.WrongType, "Single cannot hold Rgb8", () => image.CopyTo(new float[45]));
        Fails(ErrorCode.WrongType, "Single cannot hold Rgb8", () => device.Stream.Upload(new float[45], s_desc));

        var (numbers, bits) = (new Half[45], new ushort[45]);
        halves.CopyTo(numbers);
        halves.CopyTo(bits);
        Expect(numbers.Select(BitConverter.HalfToUInt16Bits).SequenceEqual(bits));
        using DeviceImage packed = device.Stream.Upload([0x04030201], new FrameDesc(Format.Rgba8, 1, 1));
        Near(Bytes(packed), [1, 2, 3, 4]);
    }

    /// <summary>A user's subclass would keep any member from ever being added.</summary>
    [Test]
    public static void NoClassCanBeDerivedFrom()
    {
        const BindingFlags All = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;
        var open = typeof(Device).Assembly.GetExportedTypes()
            .Where(type => !type.IsSealed && type.GetConstructors(All).Any(it => it.IsPublic || it.IsFamily || it.IsFamilyOrAssembly));
        Equal(string.Join(", ", open), "");
    }

    [Test]
    public static void NothingCrossesBetweenDevicesUnasked()
    {
        using var target = new DeviceImage(Cuda(), s_desc);
        Fails(ErrorCode.WrongDevice, "cpu", () => target.CopyFrom(RgbImage(Device.Cpu, 5, 3)));
    }

    [Test]
    public static void MisuseGetsDotNetsOwnExceptions()
    {
        DeviceImage image = RgbImage(Device.Cpu, 5, 3);
        var stream = new DeviceStream(Device.Cpu);
        Throws<ArgumentOutOfRangeException>(() => image.Crop(new(-1, 0, 2, 1)), "'X'");
        Throws<ArgumentNullException>(() => Ops.Gray(null!), "frame");
        Throws<ArgumentException>(() => Device.Open("cpu\0!"), "NUL");
        Fails(ErrorCode.InvalidArgument, "one for each", () => image.ToTensor(new TensorSpec { Mean = [1, 2] }));
        Fails(ErrorCode.InvalidArgument, "5 values", () => image.ToTensor(new TensorSpec { Mean = [1, 2, 3, 4, 5] }));
        Fails(ErrorCode.InvalidArgument, "no std of 0", () => image.ToTensor(new TensorSpec { Std = [1, 0, 1] }));
        Throws<ArgumentOutOfRangeException>(() => new Feed(Device.Cpu).Source.Next(TimeSpan.FromSeconds(-2)), "timeout");
        stream.Dispose();
        Throws<ObjectDisposedException>(() => image.ToImage(new ImageSpec { Stream = stream }));
        image.Dispose();
        image.Dispose();
        Throws<ObjectDisposedException>(() => Ops.Invert(image));
        Throws<ObjectDisposedException>(() => Device.Cpu.Stream.Upload(new byte[45], s_desc, image));
        Device.Cpu.Stream.Dispose();
        Equal(RgbImage(Device.Open("CPU"), 5, 3).Device, Device.Cpu);
    }
}
