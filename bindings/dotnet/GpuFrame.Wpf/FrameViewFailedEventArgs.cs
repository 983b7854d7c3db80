namespace GpuFrame.Wpf;

/// <summary>The data of <see cref="FrameView.Failed"/>.</summary>
public sealed class FrameViewFailedEventArgs : EventArgs
{
    internal FrameViewFailedEventArgs(GpuFrameException exception) => Exception = exception;

    /// <summary>Why frames cannot be shown.</summary>
    public GpuFrameException Exception { get; }
}
