using System.Runtime.InteropServices;

namespace GpuFrame.Tests;

/// <summary>A part of the screen, as it was at one moment.</summary>
internal sealed unsafe class Shot
{
    private readonly byte[] _bgrx;

    public Shot(FrameRect area)
    {
        (Width, Height, _bgrx) = (area.Width, area.Height, new byte[area.Width * area.Height * 4]);
        int* header = stackalloc int[] { 40, Width, -Height, 1 | 32 << 16, 0, 0, 0, 0, 0, 0 };
        nint screen = GetDC(0), memory = CreateCompatibleDC(screen), bitmap = CreateDIBSection(screen, header, 0, out nint bits, 0, 0);
        SelectObject(memory, bitmap);
        const uint SourceCopy = 0x00CC0020;
        Expect(BitBlt(memory, 0, 0, Width, Height, screen, area.X, area.Y, SourceCopy));
        Marshal.Copy(bits, _bgrx, 0, _bgrx.Length);
        Expect(DeleteDC(memory) && DeleteObject(bitmap) && ReleaseDC(0, screen));
    }

    public int Width { get; }

    public int Height { get; }

    /// <summary>Red, green and blue.</summary>
    public int[] this[int x, int y] => [_bgrx[4 * (y * Width + x) + 2], _bgrx[4 * (y * Width + x) + 1], _bgrx[4 * (y * Width + x)]];

    /// <summary>Checks every pixel for which <paramref name="wanted"/> gives a colour.</summary>
    public void Check(Func<int, int, int[]?> wanted, int steps = 0)
    {
        for (int y = 0; y < Height; y++)
        {
            for (int x = 0; x < Width; x++)
            {
                int[] got = this[x, y], own = wanted(x, y) ?? got;
                if (Math.Abs(got[0] - own[0]) > steps || Math.Abs(got[1] - own[1]) > steps || Math.Abs(got[2] - own[2]) > steps)
                {
                    Expect(false, $"({x}, {y}) is {string.Join(' ', got)}, and should be {string.Join(' ', own)}");
                }
            }
        }
    }

    [DllImport("user32")]
    private static extern nint GetDC(nint window);

    [DllImport("user32")]
    private static extern bool ReleaseDC(nint window, nint context);

    [DllImport("gdi32")]
    private static extern nint CreateCompatibleDC(nint context);

    [DllImport("gdi32")]
    private static extern nint CreateDIBSection(nint context, int* header, uint usage, out nint bits, nint section, uint offset);

    [DllImport("gdi32")]
    private static extern nint SelectObject(nint context, nint item);

    [DllImport("gdi32")]
    private static extern bool BitBlt(nint to, int x, int y, int width, int height, nint from, int left, int top, uint operation);

    [DllImport("gdi32")]
    private static extern bool DeleteDC(nint context);

    [DllImport("gdi32")]
    private static extern bool DeleteObject(nint item);
}
