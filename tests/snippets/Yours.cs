using System.Runtime.InteropServices;

/// <summary>What the manual takes the reader to have written.</summary>
internal static class Yours
{
    [DllImport("yours")]
    public static extern void MyFilter(nint pixels, long pitch, int width, int height, nint stream);
}
