using System.Runtime.InteropServices;
using System.Windows.Interop;
using System.Windows.Media;

namespace GpuFrame.WinForms;

/// <summary>A child window in which WPF draws, and which takes no input.</summary>
/// <remarks>
/// An <c>ElementHost</c> would keep the mouse from the control's events, scale its content along with the form's font, and paint
/// its background into a new bitmap at each resize.
/// </remarks>
internal sealed class Host : IDisposable
{
    private const int Child = 0x40000000, Visible = 0x10000000, ClipSiblings = 0x04000000;

    /// <summary>Windows gives a disabled child's mouse input to its parent.</summary>
    private const int Disabled = 0x08000000;

    private const nint Bottom = 1;
    private const uint NoActivate = 0x10;

    private readonly HwndSource _source;

    public Host(Control parent, Visual content)
    {
        _source = new HwndSource(new HwndSourceParameters("", parent.ClientSize.Width, parent.ClientSize.Height)
        {
            ParentWindow = parent.Handle,
            WindowStyle = Child | Visible | ClipSiblings | Disabled,
        });
        _source.RootVisual = content;
        Resize(parent.ClientSize);
    }

    /// <summary>It stays below any controls that the program puts on the picture.</summary>
    public void Resize(Size size) => SetWindowPos(_source.Handle, Bottom, 0, 0, size.Width, size.Height, NoActivate);

    public void Dispose()
    {
        if (!_source.IsDisposed)
        {
            _source.RootVisual = null;
            // WPF frees a closed window's swap chain at its next render. If this thread ends with the form, there is no next render.
            // So switch to software, which has no swap chain, and resize the window, which makes WPF render at once.
            _source.CompositionTarget.RenderMode = RenderMode.SoftwareOnly;
            Resize(new Size(1, 1));
            _source.Dispose();
        }
    }

    [DllImport("user32")]
    private static extern bool SetWindowPos(nint window, nint after, int x, int y, int width, int height, uint flags);
}
