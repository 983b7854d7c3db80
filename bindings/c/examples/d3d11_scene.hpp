// What the Direct3D 11 examples draw: a stand-in for your renderer.
#pragma once

#include <d3d11_1.h>
#include <wrl/client.h>

#include <gpuframe.hpp>
#include <vector>

using Microsoft::WRL::ComPtr;

inline void require(bool holds, const char* what) {
    if (!holds) throw std::runtime_error(what);
}

struct Scene {
    static constexpr UINT WIDTH = 1280, HEIGHT = 720;
    static constexpr uint32_t NAVY = 0xFF0A1450, ORANGE = 0xFFFF8C14;

    ComPtr<ID3D11Device> device;
    ComPtr<ID3D11DeviceContext> context;
    ComPtr<IDXGISwapChain> swap_chain;
    ComPtr<ID3D11Texture2D> back_buffer;

    // On the GPU's own adapter, which on a hybrid laptop is not the default one.
    explicit Scene(const gpuframe::Device& gpu) {
        device.Attach(static_cast<ID3D11Device*>(gpuframe::d3d11::create_device(gpu)));
        device->GetImmediateContext(&context);
        ComPtr<IDXGIDevice> dxgi;
        ComPtr<IDXGIAdapter> adapter;
        ComPtr<IDXGIFactory> factory;
        DXGI_SWAP_CHAIN_DESC desc{};
        desc.BufferDesc.Width = WIDTH, desc.BufferDesc.Height = HEIGHT,
        desc.BufferDesc.Format = DXGI_FORMAT_B8G8R8A8_UNORM;
        desc.SampleDesc.Count = 1, desc.BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT, desc.BufferCount = 2;
        desc.SwapEffect = DXGI_SWAP_EFFECT_FLIP_SEQUENTIAL, desc.Windowed = TRUE;
        desc.OutputWindow =
            CreateWindowW(L"STATIC", L"", WS_POPUP, 0, 0, WIDTH, HEIGHT, nullptr, nullptr, nullptr, nullptr);
        require(SUCCEEDED(device.As(&dxgi)) && SUCCEEDED(dxgi->GetAdapter(&adapter)) &&
                    SUCCEEDED(adapter->GetParent(IID_PPV_ARGS(&factory))) &&
                    SUCCEEDED(factory->CreateSwapChain(device.Get(), &desc, &swap_chain)) &&
                    SUCCEEDED(swap_chain->GetBuffer(0, IID_PPV_ARGS(&back_buffer))),
                "no swap chain could be made");
    }

    void fill(UINT left, UINT top, UINT width, UINT height, uint32_t argb) const {
        D3D11_BOX box{left, top, 0, left + width, top + height, 1};
        context->UpdateSubresource(back_buffer.Get(), 0, &box,
                                   std::vector<uint32_t>(width * height, argb).data(), width * 4, 0);
    }

    // An orange square in the corner of a navy ground.
    void draw() const { fill(0, 0, WIDTH, HEIGHT, NAVY), fill(0, 0, 200, 200, ORANGE); }

    // Direct3D's own readback, for the examples' checks.
    uint32_t pixel(UINT x, UINT y) const {
        D3D11_TEXTURE2D_DESC desc{
            1, 1, 1, 1, DXGI_FORMAT_B8G8R8A8_UNORM, {1, 0}, D3D11_USAGE_STAGING, 0, D3D11_CPU_ACCESS_READ, 0};
        ComPtr<ID3D11Texture2D> staging;
        require(SUCCEEDED(device->CreateTexture2D(&desc, nullptr, &staging)),
                "no staging texture could be made");
        D3D11_BOX box{x, y, 0, x + 1, y + 1, 1};
        context->CopySubresourceRegion(staging.Get(), 0, 0, 0, 0, back_buffer.Get(), 0, &box);
        D3D11_MAPPED_SUBRESOURCE mapped{};
        require(SUCCEEDED(context->Map(staging.Get(), 0, D3D11_MAP_READ, 0, &mapped)),
                "the staging texture could not be read");
        uint32_t argb = *static_cast<uint32_t*>(mapped.pData);
        context->Unmap(staging.Get(), 0);
        return argb;
    }
};
