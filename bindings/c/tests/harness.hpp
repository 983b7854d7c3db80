// What the suites share.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <gpuframe.hpp>
#include <iostream>
#include <random>

using namespace gpuframe;
using namespace std::chrono_literals;
using Bytes = std::vector<uint8_t>;

template <class T> struct doctest::StringMaker<std::vector<T>> {
    static String convert(const std::vector<T>& items) {
        std::string text;
        for (size_t at = 0; at < items.size() && at < 24; at++) text += std::to_string(+items[at]) + " ";
        return text.c_str();
    }
};

// Checks the code of the error, and a part of its message.
#define CHECK_FAILS(expression, status, words)                             \
    try {                                                                  \
        (void)(expression);                                                \
        FAIL_CHECK(#expression " did not fail");                           \
    } catch (const Error& error) {                                         \
        INFO(std::string(error.what()));                                   \
        CHECK(error.code() == status);                                     \
        CHECK(std::string(error.what()).find(words) != std::string::npos); \
    }

inline bool is_required(const std::string& name) {
    const char* list = std::getenv("GPUFRAME_REQUIRE");
    return ("," + std::string(list ? list : "") + ",").find("," + name + ",") != std::string::npos;
}

// What `make` gives; or nothing, with the reason, unless GPUFRAME_REQUIRE names it.
template <class Make> auto need(const std::string& name, Make make) -> std::optional<decltype(make())> {
    try {
        return make();
    } catch (const Error& error) {
        if (is_required(name)) throw;
        std::cout << "skipped, for want of " << name << ": " << error.what() << "\n";
        return {};
    }
}

inline std::optional<Device> cuda() {
    static auto device = need("cuda", [] { return Device::cuda(); });
    return device;
}

inline std::vector<Device> devices() {
    return cuda() ? std::vector{Device::cpu(), *cuda()} : std::vector{Device::cpu()};
}

inline Bytes noise(size_t count, unsigned seed) {
    std::mt19937 random(seed);
    Bytes bytes(count);
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
    return bytes;
}

inline Image image_of(const Device& device, const Bytes& bytes, const FrameDesc& desc) {
    return Frame::from_host(bytes.data(), bytes.size(), desc).upload(device);
}

// The given channels of each pixel, in that order.
inline Bytes pick(const Bytes& pixels, size_t size, std::initializer_list<size_t> channels) {
    Bytes picked;
    for (size_t at = 0; at < pixels.size(); at += size) {
        for (size_t channel : channels) picked.push_back(pixels[at + channel]);
    }
    return picked;
}
