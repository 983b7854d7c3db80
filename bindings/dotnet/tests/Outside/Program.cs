using System;
using System.Linq;
using System.Reflection;
using System.Runtime.Versioning;
using GpuFrame;

/// <summary>Uses only what the .NET Standard 2.0 build has, so that it runs on either. Its argument names the build.</summary>
internal static class Program
{
    private static int Main(string[] args)
    {
        string build = typeof(Device).Assembly.GetCustomAttribute<TargetFrameworkAttribute>().FrameworkName;
        byte[] pixels = new byte[6], expected = { 225, 235, 245, 195, 205, 215 };
        using (var feed = new Feed(Device.Cpu))
        using (var image = new DeviceImage())
        {
            feed.Push(new byte[] { 10, 20, 30, 40, 50, 60 }, new FrameDesc(Format.Bgr8, 2, 1));
            using (CapturedFrame frame = feed.Source.Next(TimeSpan.Zero))
            {
                Ops.Invert(frame.ToImage(Format.Rgb8, image));
            }
            image.CopyTo(pixels);
            try
            {
                Ops.Blur(image, -1);
            }
            catch (GpuFrameException error) when (error.Code == ErrorCode.InvalidArgument)
            {
                Console.WriteLine(build + ": " + string.Join(" ", pixels) + "; " + error.Message);
                return pixels.SequenceEqual(expected) && build.StartsWith(args[0], StringComparison.Ordinal) ? 0 : 1;
            }
        }
        return 1;
    }
}
