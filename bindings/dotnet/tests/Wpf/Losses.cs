using System.Reflection;
using System.Runtime.CompilerServices;
using System.Windows.Interop;
using System.Windows.Media;
using GpuFrame.Wpf;
using static GpuFrame.Tests.Scene;

namespace GpuFrame.Tests;

internal static class Losses
{
    private static bool HasFrontBuffer(Scene scene) => Ui(() => scene.Image.IsFrontBufferAvailable);

    [Test]
    public static void AFrameShownWithNoFrontBufferIsThereWhenItComesBack(Device device)
    {
        using var scene = new Scene();
        scene.Show(device, 1);
        scene.Await(Numbered(1));
        Expect(HasFrontBuffer(scene));
        int hostCopies = scene.Route.Write!.Value.HostCopies;
        try
        {
            // As on going to Remote Desktop, WPF gives up its Direct3D device.
            Ui(() => RenderOptions.ProcessRenderMode = RenderMode.SoftwareOnly);
            Eventually(() => Expect(!HasFrontBuffer(scene)));
            scene.Show(device, 2);
            scene.Await(Numbered(2));
            Equal(scene.Route.Write?.HostCopies, hostCopies + 1);
        }
        finally
        {
            Ui(() => RenderOptions.ProcessRenderMode = RenderMode.Default);
        }
        Eventually(() => Expect(HasFrontBuffer(scene)));
        scene.Await(Numbered(2));
        scene.Show(device, 3);
        scene.Await(Numbered(3));
        Equal(scene.Route.Write?.HostCopies, hostCopies);
    }

    [Test]
    public static void InSoftwareFramesGoOnAndTheRouteSaysWhy(Device device)
    {
        using var scene = new Scene(inSoftware: true);
        for (int number = 1; number <= 5; number++)
        {
            scene.Show(device, number);
            scene.Await(Numbered(number));
        }
        Console.WriteLine($"   front buffer {HasFrontBuffer(scene)}");
        Expect(scene.Route.Reasons[^1].Contains("in software", StringComparison.Ordinal));
    }

    [Test]
    public static void UnloadingReleasesDirect3DAndKeepsTheNewestFrame(Device device)
    {
        using var scene = new Scene();
        scene.Show(device, 1);
        scene.Await(Numbered(1));
        Ui(() => scene.Panel.Children.Clear());
        scene.Await((_, _) => Behind);
        Eventually(() => Equal(Ui(() => scene.View.Route), null));
        scene.Show(device, 2);
        Ui(() => scene.Panel.Children.Add(scene.View));
        scene.Await(Numbered(2));

        Ui(scene.View.Dispose);
        Ui(scene.View.Dispose);
        scene.Await((_, _) => Behind);
        Throws<ObjectDisposedException>(() => scene.Show(device, 3), nameof(FrameView));
    }

    [Test]
    public static void AQuietViewLetsWpfRestAndWakesForAFrame()
    {
        using var scene = new Scene();
        const BindingFlags Private = BindingFlags.NonPublic | BindingFlags.Instance;
        object pump = typeof(FrameView).GetField("_pump", Private)!.GetValue(scene.View)!;
        scene.Show(Cuda(), 1);
        scene.Await(Numbered(1));
        Eventually(() => Equal(Ui(() => pump.GetType().GetField("_isTicking", Private)!.GetValue(pump)), false));
        scene.Show(Cuda(), 2);
        scene.Await(Numbered(2));
    }

    [Test]
    public static void AForgottenViewIsCollected()
    {
        WeakReference view = ShowAndClose();
        Eventually(() =>
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
            Expect(!view.IsAlive);
        });
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static WeakReference ShowAndClose()
    {
        using var scene = new Scene();
        scene.Show(Cuda(), 1);
        scene.Await(Numbered(1));
        return new WeakReference(scene.View);
    }
}
