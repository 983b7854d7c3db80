using System.Windows;
using System.Windows.Controls;
using System.Windows.Interop;
using System.Windows.Media;
using System.Windows.Threading;
using GpuFrame.Wpf;

namespace GpuFrame.Tests;

/// <summary>A bare window with a view in it, on the UI thread. Tests run on another, as a camera does.</summary>
internal sealed class Scene : IDisposable
{
    public const int Width = 161, Height = 97;
    public static readonly int[] Behind = [40, 80, 120];
    private static readonly Lazy<Dispatcher> s_ui = new(StartUi);

    public Scene(bool inSoftware = false)
    {
        (Window, Panel, View) = Ui(() =>
        {
            var panel = new Grid();
            var window = new Window
            {
                WindowStyle = WindowStyle.None,
                ResizeMode = ResizeMode.NoResize,
                Left = 40,
                Top = 30,
                Width = Width,
                Height = Height,
                Background = new SolidColorBrush(Color.FromRgb(40, 80, 120)),
                Content = panel,
            };
            nint handle = new WindowInteropHelper(window).EnsureHandle();
            HwndSource.FromHwnd(handle).CompositionTarget.RenderMode = inSoftware ? RenderMode.SoftwareOnly : RenderMode.Default;
            window.Show();
            return (window, panel, AddView(panel));
        });
    }

    public static bool IsUiStarted => s_ui.IsValueCreated;

    public Window Window { get; }

    public Grid Panel { get; }

    public FrameView View { get; }

    /// <summary>For the UI thread. Any that is left at the end fails the test.</summary>
    public List<GpuFrameException> Failures { get; } = [];

    public Route Route => Ui(() => View.Route) ?? throw new InvalidOperationException("there is no route");

    public D3DImage Image => Ui(() => (D3DImage)((ImageDrawing)VisualTreeHelper.GetDrawing(View).Children[0]).ImageSource);

    public static T Ui<T>(Func<T> work) => s_ui.Value.Invoke(work);

    public static void Ui(Action work) => s_ui.Value.Invoke(work);

    /// <summary>Every pixel tells the frame's number.</summary>
    public static Func<int, int, int[]> Numbered(int number) => (x, y) => [(x + number) % 256, (2 * y + 3 * number) % 256, number];

    public static DeviceImage Upload(Device device, int number, DeviceImage? reuse = null) =>
        device.Stream.Upload(Picture(Width, Height, Numbered(number)), new FrameDesc(Format.Rgb8, Width, Height), reuse);

    public FrameView AddView(Panel panel)
    {
        var view = new FrameView();
        view.Failed += (_, failure) => Failures.Add(failure.Exception);
        panel.Children.Add(view);
        return view;
    }

    public void Show(Device device, int number)
    {
        using DeviceImage image = Upload(device, number);
        View.Show(image);
    }

    public void Resize(int width, int height) => Ui(() => (Window.Width, Window.Height) = (width, height));

    public FrameRect Area() => Ui(() =>
    {
        Point start = Window.PointToScreen(default), end = Window.PointToScreen(new(Window.ActualWidth, Window.ActualHeight));
        return new FrameRect((int)start.X, (int)start.Y, (int)Math.Round(end.X - start.X), (int)Math.Round(end.Y - start.Y));
    });

    public void Await(Func<int, int, int[]?> wanted, int steps = 0) => Eventually(() => new Shot(Area()).Check(wanted, steps));

    public void Dispose()
    {
        Ui(Window.Close);
        Equal(Failures.FirstOrDefault(), null);
    }

    private static Dispatcher StartUi()
    {
        var started = new TaskCompletionSource<Dispatcher>();
        var thread = new Thread(() =>
        {
            started.SetResult(Dispatcher.CurrentDispatcher);
            Dispatcher.Run();
        });
        thread.IsBackground = true;
        thread.SetApartmentState(ApartmentState.STA);
        thread.Start();
        return started.Task.Result;
    }
}
