using System.ComponentModel;
using System.Drawing;
using System.Reflection;
using System.Windows.Forms;
using GpuFrame.WinForms;
using static GpuFrame.Tests.Viewer;

namespace GpuFrame.Tests;

/// <summary>What only Windows Forms' control has.</summary>
internal static class Boxes
{
    [Test]
    public static void GdiPaintsInTheFramesCoordinatesAndOnlyWhenAsked()
    {
        using var viewer = new FormsViewer();
        using var veil = new SolidBrush(Color.FromArgb(128, 200, 0, 100));
        var (box, paints, inView, hasBadge) = (viewer.Box, 0, Rectangle.Empty, true);
        viewer.Enable(true);
        viewer.Do(() =>
        {
            box.PaintOverlay += (_, paint) =>
            {
                (paints, inView) = (paints + 1, paint.ClipRectangle);
                float pixel = box.ScreenPixel;
                paint.Graphics.FillRectangle(Brushes.Red, 13, 7, 3, 2);
                paint.Graphics.FillRectangle(Brushes.Lime, 7, 5, 15, pixel);
                paint.Graphics.FillRectangle(Brushes.Lime, 7, 5, pixel, 30);
                paint.Graphics.FillRectangle(Brushes.Lime, 22 - pixel, 5, pixel, 30);
            };
            box.Paint += (_, paint) => paint.Graphics.FillRectangle(hasBadge ? veil : Brushes.Transparent, 3, 2, 10, 6);
            box.Invalidate();
        });
        viewer.Await((x, y) => x is >= 3 and < 13 && y is >= 2 and < 8 ? [120, 40, 110] : Scene.Behind, steps: 2);
        Equal(viewer.Ui(() => paints), 0);
        hasBadge = false;
        box.Invalidate();
        viewer.Await((_, _) => Scene.Behind);

        viewer.Show();
        viewer.Await(Overlays.Marks(20, 0, 4));
        viewer.ZoomAt(new(10, 5), 2.5);
        viewer.Await(Overlays.Marks(-40, -30, 10));
        var (before, seen) = viewer.Ui(() => (paints, inView));
        Equal(seen, new Rectangle(4, 3, 20, 10));
        viewer.Show(Device.Cpu.Stream.Upload(new byte[Columns * Rows], new FrameDesc(Format.Gray8, Columns, Rows)));
        viewer.Await((x, y) => (x, y) is (95, 45) ? Overlays.Red : x < 30 ? [0, 0, 0] : null);
        Equal(viewer.Ui(() => paints), before);
        viewer.Show();
        viewer.Resize(400, 200);
        viewer.Await(Overlays.Marks(-80, -60, 20));
    }

    [Test]
    public static void EachSizeModeIsAPictureBoxes()
    {
        using var viewer = new FormsViewer();
        FrameBox box = viewer.Box;
        viewer.Show(41, 25);
        viewer.Do(() => box.SizeMode = PictureBoxSizeMode.Normal);
        viewer.Await(Enlarged(0, 0, 1, 41, 25));
        viewer.Do(() => box.SizeMode = PictureBoxSizeMode.CenterImage);
        viewer.Await(Enlarged(80, 38, 1, 41, 25));
        viewer.Enable(true);
        viewer.Show(20, 25);
        viewer.Do(() => box.SizeMode = PictureBoxSizeMode.StretchImage);
        viewer.Await((x, y) => Rgb(x / 10, y / 4));
        Equal(viewer.ScreenPixel, 0.25);

        viewer.Do(() => (box.Dock, box.Location, box.SizeMode) = (DockStyle.None, new Point(9, 5), PictureBoxSizeMode.AutoSize));
        Equal(viewer.Ui(() => box.Size), new Size(20, 25));
        viewer.Show(61, 33);
        viewer.Await(Enlarged(9, 5, 1, 61, 33));
        Equal(viewer.Ui(() => box.Size), new Size(61, 33));
        Throws<InvalidEnumArgumentException>(() => viewer.Do(() => box.SizeMode = (PictureBoxSizeMode)9));
        Throws<ArgumentOutOfRangeException>(() => viewer.Do(() => box.PanButton = MouseButtons.Left | MouseButtons.Right), "one button");
    }

    [Test]
    public static void TheFrameOutlastsANewHandleAndShowOutlastsTheForm()
    {
        using DeviceImage image = RgbImage(Cuda(), Columns, Rows);
        FrameBox box;
        using (var viewer = new FormsViewer())
        {
            box = viewer.Box;
            viewer.Enable(true);
            viewer.Show(image);
            viewer.Await(Enlarged(20, 0, 4));
            nint handle = viewer.Ui(() => box.Handle);
            viewer.Do(() =>
            {
                box.Controls.Add(new Panel { Bounds = new Rectangle(30, 10, 20, 15), BackColor = Color.Red });
                (box.RightToLeft, box.BackColor) = (RightToLeft.Yes, Color.Lime);
            });
            Expect(viewer.Ui(() => box.Handle) != handle);
            viewer.Await((x, y) => x is < 20 or >= 180 ? Overlays.Green : x is >= 30 and < 50 && y is >= 10 and < 25 ? Overlays.Red : Rgb(x / 4 - 5, y / 4));
            Throws<ArgumentNullException>(() => box.Show(null!));
        }
        Expect(box.IsDisposed);
        box.Show(image);
    }

    [Test]
    public static void AFormMayCloseFromTheBoxesOwnEvents()
    {
        using DeviceImage image = RgbImage(Device.Cpu, Columns, Rows);
        Action<FrameBox, Action>[] events =
        [
            (box, close) => box.FrameSizeChanged += (_, _) => close(),
            (box, close) => box.PaintOverlay += (_, _) => close(),
        ];
        foreach (var listen in events)
        {
            var viewer = new FormsViewer();
            viewer.Do(() => listen(viewer.Box, viewer.Form.Close));
            viewer.Show(image);
            viewer.AwaitEnd();
            Expect(viewer.Box.IsDisposed);
        }
    }

    [Test]
    public static void BindingsMenusAndExceptionsWorkAsForAnyControl()
    {
        using var viewer = new FormsViewer();
        var (box, model, menus, sizes) = (viewer.Box, new Model(), 0, new List<Size>());
        viewer.Enable(true, pansByRight: true);
        viewer.Do(() =>
        {
            box.DataBindings.Add(nameof(box.Zoom), model, nameof(model.Zoom), true, DataSourceUpdateMode.OnPropertyChanged);
            box.FrameSizeChanged += (_, _) => sizes.Add(box.FrameSize);
            box.ContextMenuStrip = new ContextMenuStrip();
            box.ContextMenuStrip.Opening += (_, opening) => (menus, opening.Cancel) = (menus + 1, true);
        });
        viewer.Show();
        viewer.MoveTo(60, 20);
        viewer.Turn(3);
        Equal(viewer.Ui(() => (model.Zoom, box.Center, sizes.Single())), (2, new PointF(15, 8.75f), new Size(Columns, Rows)));
        Expect(!viewer.Drag(-10, -10, Hand.Right) && viewer.Ui(() => menus) == 0);
        Expect(viewer.Drag(0, 0, Hand.Right) && viewer.Ui(() => menus) == 1);

        viewer.Do(() => box.MouseWheel += (_, wheel) => ((HandledMouseEventArgs)wheel).Handled = true);
        viewer.Turn(1);
        Equal(viewer.Zoom, 2);
        viewer.Do(() => box.PaintOverlay += Throw);
        box.Invalidate();
        Eventually(() => Equal(viewer.Ui(() => viewer.Errors.FirstOrDefault()?.Message), "the program's own"));
        viewer.Do(viewer.Errors.Clear);

        void Throw(object? sender, PaintEventArgs paint)
        {
            box.PaintOverlay -= Throw;
            throw new FormatException("the program's own");
        }
    }

    [Test]
    public static void ADesignerSavesOnlyWhatWasSetAndGetsAnOutline() => Scene.Ui(() =>
    {
        using var surface = new System.ComponentModel.Design.DesignSurface(typeof(UserControl));
        var designer = (System.ComponentModel.Design.IDesignerHost)surface.GetService(typeof(System.ComponentModel.Design.IDesignerHost))!;
        var box = (FrameBox)designer.CreateComponent(typeof(FrameBox));
        string Saved() => string.Join(' ', TypeDescriptor.GetProperties(box).Cast<PropertyDescriptor>()
            .Where(it => typeof(FrameBox).GetMember(it.Name, BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.Instance).Length > 0)
            .Where(it => it.SerializationVisibility != DesignerSerializationVisibility.Hidden && it.ShouldSerializeValue(box))
            .Select(it => it.Name).Order());
        Equal(Saved(), "");
        (box.IsZoomEnabled, box.SizeMode, box.Center, box.BackColor) = (true, PictureBoxSizeMode.Normal, new PointF(1, 2), Color.Lime);
        Equal(Saved(), "IsZoomEnabled SizeMode");

        using var picture = new Bitmap(box.Width, box.Height);
        box.DrawToBitmap(picture, box.ClientRectangle);
        int lime = Color.Lime.ToArgb();
        Equal(picture.GetPixel(50, 50).ToArgb(), lime);
        Expect(Enumerable.Range(0, 20).Any(x => picture.GetPixel(x, 0).ToArgb() != lime));
    });

    private sealed class Model
    {
        public double Zoom { get; set; } = 1;
    }
}
