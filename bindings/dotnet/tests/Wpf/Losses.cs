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

    private static object Field(object owner, string name) =>
        owner.GetType().GetField(name, BindingFlags.NonPublic | BindingFlags.Instance)!.GetValue(owner)!;

    private static nint Surface(Scene scene) => Ui(() => (nint)Field(scene.Image, "_pUserSurfaceUnsafe"));

    [Test]
    public static void AFrameShownWithNoFrontBufferIsThereWhenItComesBack(Device device)
    {
        using var scene = new Scene();
        scene.Show(device, 1);
        scene.Await(Numbered(1));
        Expect(HasFrontBuffer(scene));
        int hostCopies = scene.Route.Write!.Value.HostCopies;
        nint surface;
        try
        {
            // As on going to Remote Desktop, WPF gives up its Direct3D device. It cannot if an earlier test's form has left a swap chain.
            Ui(() => RenderOptions.ProcessRenderMode = RenderMode.SoftwareOnly);
            Eventually(() => Expect(!HasFrontBuffer(scene)));
            scene.Show(device, 2);
            scene.Await(Numbered(2));
            Equal(scene.Route.Write?.HostCopies, hostCopies + 1);
            surface = Surface(scene);
        }
        finally
        {
            Ui(() => RenderOptions.ProcessRenderMode = RenderMode.Default);
        }
        Eventually(() => Expect(HasFrontBuffer(scene)));
        // The adapters may be others by now, so the view makes a new device, with no frame to prompt it.
        Eventually(() => Expect(Surface(scene) != surface));
        scene.Await(Numbered(2));
        scene.Show(device, 3);
        scene.Await(Numbered(3));
        Equal(scene.Route.Write?.HostCopies, hostCopies);
    }

    [Test]
    public static void FramesGoOnAfterWpfForgetsToUnlock()
    {
        using var scene = new Scene();
        scene.Show(Cuda(), 1);
        scene.Await(Numbered(1));
        Eventually(() => Equal(Ui(() => Field(Field(scene.View, "_pump"), "_isTicking")), false));
        // What is left when WPF's thread drops a copy, and so never says that it is done.
        var canWrite = (ManualResetEvent)Field(scene.Image, "_canWriteEvent");
        Expect(canWrite.Reset());
        scene.Show(Cuda(), 2);
        scene.Await(Numbered(2));
        Eventually(() => Expect(canWrite.WaitOne(0)));
    }

    [Test]
    public static void ASecondRefusalRaisesFailedAndTheViewKeepsTrying()
    {
        using var scene = new Scene();
        scene.Show(Cuda(), 1);
        scene.Await(Numbered(1));
        // Nothing makes WPF refuse a good surface, so the test says that it did.
        object pump = Field(scene.View, "_pump"), lazy = Field(pump, "_presenter");
        object presenter = lazy.GetType().GetProperty("Value")!.GetValue(lazy)!;
        for (int refusals = 1; refusals <= 3; refusals++)
        {
            nint surface = Surface(scene);
            Ui(() =>
            {
                presenter.GetType().GetMethod("Refuse")!.Invoke(presenter, ["no such format"]);
                ((Action)Field(pump, "_wake"))();
            });
            Eventually(() => Expect(Surface(scene) != surface));
            Equal(Ui(() => scene.Failures.Count), refusals < 2 ? 0 : 1);
        }
        Expect(scene.Failures[0].Message.Contains("no such format", StringComparison.Ordinal));
        Ui(scene.Failures.Clear);
        scene.Await(Numbered(1));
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
        scene.Show(Cuda(), 1);
        scene.Await(Numbered(1));
        Eventually(() => Equal(Ui(() => Field(Field(scene.View, "_pump"), "_isTicking")), false));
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
