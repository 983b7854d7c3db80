using System.Drawing;
using System.Windows.Forms;
using GpuFrame.WinForms;
using Point = System.Windows.Point;
using Stretch = System.Windows.Media.Stretch;

namespace GpuFrame.Tests;

/// <summary>Its thread runs Windows Forms' message loop, and not WPF's.</summary>
internal sealed class FormsViewer : Viewer
{
    private readonly Thread _thread;

    public FormsViewer()
    {
        var shown = new TaskCompletionSource<(Form, FrameBox)>();
        _thread = new Thread(() =>
        {
            Application.ThreadException += (_, thrown) => Errors.Add(thrown.Exception);
            var box = new FrameBox { Dock = DockStyle.Fill };
            var form = new Form
            {
                FormBorderStyle = FormBorderStyle.None,
                StartPosition = FormStartPosition.Manual,
                Location = new(50, 35),
                ClientSize = new Size(Width, Height),
                BackColor = Color.FromArgb(40, 80, 120),
                TopMost = true,
                Controls = { box },
            };
            Listen(box);
            form.Shown += (_, _) => shown.SetResult((form, box));
            Application.Run(form);
        });
        _thread.IsBackground = true;
        _thread.SetApartmentState(ApartmentState.STA);
        _thread.Start();
        Expect(shown.Task.Wait(60_000));
        (Form, Box) = shown.Task.Result;
    }

    public Form Form { get; }

    public FrameBox Box { get; }

    /// <summary>For the UI thread. Any that is left at the end fails the test.</summary>
    public List<Exception> Errors { get; } = [];

    public override FrameRect Area => Ui(() => new FrameRect(Form.Left, Form.Top, Form.Width, Form.Height));

    public override Route? Route => Ui(() => Box.Route);

    public override System.Windows.Size FrameSize => Ui(() => new System.Windows.Size(Box.FrameSize.Width, Box.FrameSize.Height));

    public override double ScreenPixel => Ui(() => Box.ScreenPixel);

    public override double Zoom
    {
        get => Ui(() => Box.Zoom);
        set => Do(() => Box.Zoom = value);
    }

    public override Point Center
    {
        get => Widen(Ui(() => Box.Center));
        set => Do(() => Box.Center = Narrow(value.X, value.Y));
    }

    protected override nint Handle => Form.Handle;

    public override T Ui<T>(Func<T> work) => Form.Invoke(work);

    public override void Show(DeviceFrame frame) => Box.Show(frame);

    public override void Resize(int width, int height) => Do(() => Form.ClientSize = new Size(width, height));

    public override void Enable(bool zoom, bool pansByRight = false) =>
        Do(() => (Box.IsZoomEnabled, Box.PanButton) = (zoom, pansByRight ? MouseButtons.Right : MouseButtons.Left));

    public override void Fit(Stretch stretch) => Do(() => Box.SizeMode = stretch switch
    {
        Stretch.None => PictureBoxSizeMode.CenterImage,
        Stretch.Fill => PictureBoxSizeMode.StretchImage,
        _ => PictureBoxSizeMode.Zoom,
    });

    public override void ZoomAt(Point framePoint, double zoom) => Do(() => Box.ZoomAt(Narrow(framePoint.X, framePoint.Y), zoom));

    public override Point ToFrame(double x, double y) => Widen(Ui(() => Box.PointToFrame(Narrow(x, y))));

    public override Point FromFrame(double x, double y) => Widen(Ui(() => Box.PointFromFrame(Narrow(x, y))));

    public override (int X, int Y)? PixelAt(int x, int y) => Ui(() => Box.PixelAt(new(x, y))) is { } pixel ? (pixel.X, pixel.Y) : null;

    public override void Dispose()
    {
        _ = Form.BeginInvoke(Form.Close);
        AwaitEnd();
    }

    /// <summary>In place of <see cref="Dispose"/>, for a form that closes itself.</summary>
    public void AwaitEnd()
    {
        Expect(_thread.Join(60_000));
        Equal(Errors.FirstOrDefault(), null);
    }

    private static PointF Narrow(double x, double y) => new((float)x, (float)y);

    private static Point Widen(PointF point) => new(point.X, point.Y);

    private void Listen(FrameBox box)
    {
        bool isClick = false;
        box.Failed += (_, failure) => Errors.Add(failure.Exception);
        box.ViewChanged += (_, _) => Changes++;
        box.MouseMove += (_, mouse) => Pointer = new Point(mouse.X, mouse.Y);
        box.MouseDown += (_, _) => Hear("down");
        box.MouseWheel += (_, _) => Hear("wheel");
        box.MouseClick += (_, _) => isClick = true;
        box.MouseDoubleClick += (_, _) => isClick = true;
        box.MouseUp += (_, _) =>
        {
            Hear(isClick ? "click" : "up");
            isClick = false;
        };
    }
}
