//! What Windows tells of its graphics cards.

use std::{env, ptr};

use gfxfit_live::{Card, Platform, System};
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::{
    DIGCF_PRESENT, GUID_DEVCLASS_DISPLAY, MAX_DEVICE_ID_LEN, SP_DEVINFO_DATA, SetupDiDestroyDeviceInfoList,
    SetupDiEnumDeviceInfo, SetupDiGetClassDevsW, SetupDiGetDeviceInstanceIdW,
};

use super::Variables;

pub(crate) fn read(variables: Variables) -> System {
    System {
        platform: Platform::Windows,
        user: env::var("USERNAME").ok(),
        home: dirs::home_dir().map(|home| home.display().to_string()),
        cards: display_adapters().iter().filter_map(|id| amd_card(id)).collect(),
        variables,
        ..System::default()
    }
}

/// An instance's ID begins like `PCI\VEN_1002&DEV_73DF`.
fn amd_card(instance: &str) -> Option<Card> {
    let digits = instance.strip_prefix(r"PCI\VEN_1002&DEV_")?.get(..4)?;
    Some(Card { device_id: u16::from_str_radix(digits, 16).ok()?, ..Card::default() })
}

/// The registry also lists cards that were taken out long ago, and SetupAPI leaves those out.
#[allow(unsafe_code, reason = "each pointer is null or to a local of the stated size, and a bad set only fails a call")]
fn display_adapters() -> Vec<String> {
    let set = unsafe { SetupDiGetClassDevsW(&GUID_DEVCLASS_DISPLAY, ptr::null(), ptr::null_mut(), DIGCF_PRESENT) };
    let instance = |index: u32| {
        let size = size_of::<SP_DEVINFO_DATA>().try_into().ok()?;
        let (mut device, mut id) =
            (SP_DEVINFO_DATA { cbSize: size, ..Default::default() }, [0; MAX_DEVICE_ID_LEN as usize]);
        let is_read = unsafe {
            SetupDiEnumDeviceInfo(set, index, &mut device) != 0
                && SetupDiGetDeviceInstanceIdW(set, &device, id.as_mut_ptr(), MAX_DEVICE_ID_LEN, ptr::null_mut()) != 0
        };
        is_read.then(|| String::from_utf16_lossy(&id).to_uppercase())
    };
    let instances = (0..).map_while(instance).collect();
    unsafe { SetupDiDestroyDeviceInfoList(set) };
    instances
}
